#pragma once

#include "core/verify/capture/capture.hpp"
#include "core/verify/diff/arrays.hpp"

// Turns a buffer's bytes into an array, and judges it. Arguments have sizes but no types.
namespace lockstep::capture {

/// A type and a shape that the user gave, as in "blur:2=float32,200x301".
struct BufferHint {
  std::string step;  ///< A step's number, or a kernel's short or stable name.
  std::string label;
  std::string type;
  Shape shape;

  /// Throws InputError.
  static BufferHint parse(const std::string& text);
  [[nodiscard]] bool fits(const Step& of, const Use& use) const;
};

using BufferHints = std::vector<BufferHint>;

/// Throws InputError for a hint that fits none of a capture's buffers.
void require_used(const BufferHints& hints, const Capture& capture);

/// What is known of a buffer besides its bytes.
struct Layout {
  std::string type;  ///< It is empty if the values must tell.
  Shape shape;
  std::string symbol;     ///< The kernel's name may speak of halves.
  std::string arguments;  ///< Some of the launch's numbers may be the shape.
  Range row_lengths;      ///< The lengths of row for which its grid would be just wide enough.
};

Layout layout_of(const Step& step, const Use& use, const BufferHints& hints);

/// The size of a type's values; 1 for no type.
Index width_of(const std::string& type);
bool is_float(const std::string& type);

/// The likeliest type for the bytes.
std::string guess_type(std::string_view bytes, const std::string& symbol);

/// The array of a known type that the bytes hold. Halves become float32.
Array array_of(std::string_view bytes, const Layout& layout);

/// Judges two versions of a buffer, whose types are guessed if they are empty. Those that are found
/// are written back.
StageReport judge_bytes(std::string_view good, std::string_view bad, Layout& good_layout,
                        Layout& bad_layout, const diff::Rules& rules, diff::History& history,
                        const Monitor& monitor);

/// Whether two versions hold the same values of that width, up to 4 bytes, in any order.
bool are_reordered(std::string_view good, std::string_view bad, Index width);

/// Whether two versions differ only as sums of that many terms may, if the terms cancel and are
/// added in another order. Such a sum keeps the last place of its terms, which tells how large they
/// were.
bool are_cancelled_sums(const Array& good, const Array& bad, Index terms);

/// Zeroes the values that differ though neither run changed them, since they are stale.
void clear_unchanged(std::string& good, std::string_view good_before, std::string& bad,
                     std::string_view bad_before, Index width);

}  // namespace lockstep::capture
