#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "core/io/file.hpp"

// Arrays that lie in a file, or in a compressed stream, as one run of numbers.
namespace lockstep::io {

/// An open file's bytes, as they are after any unpacking.
struct Bytes {
  /// Returns how many there were.
  std::function<Index(Index offset, std::span<std::byte> out)> read_some;
  Index size = 0;       ///< Of a packed stream, the most that it could hold.
  bool packed = false;  ///< It is read from front to back, by one thread.

  /// Throws InputError unless all are there.
  void read(Index offset, std::span<std::byte> out) const;

  /// As many of those as there are.
  [[nodiscard]] std::string text(Index offset, Index count) const;
};

Bytes plain_bytes(const Path& file);

/// Unpacked, if the file is in gzip's format.
Bytes open_bytes(const Path& file);

/// Deflate makes no data smaller than this part of it.
constexpr Index deflate_ratio = 1032;

/// Writes a file, packed by gzip or not.
class Sink {
 public:
  explicit Sink(const Path& file, bool packed = false);

  void write(std::span<const std::byte> bytes, const Monitor& monitor = {});
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void close();

 private:
  std::unique_ptr<void, int (*)(void*)> stream_;
};

/// A number of a header.
template <class T>
T number_at(std::string_view header, std::size_t offset, bool swapped = false) {
  std::array<char, sizeof(T)> bytes{};
  if (header.size() < offset + sizeof(T)) throw InputError("its header is cut short");
  for (std::size_t i = 0; i < sizeof(T); ++i)
    bytes[swapped ? sizeof(T) - 1 - i : i] = header[offset + i];
  return std::bit_cast<T>(bytes);
}

struct Layout {
  ArraySpec spec;
  Index offset = 0;
  bool swapped = false;  ///< Big-endian.
  bool half = false;     ///< The float32 values are stored in half precision.
};

/// Throws InputError if the bytes are too few for it. They are opened again for each reading. The
/// first reading of a packed stream goes on to its checksum, whatever part it is for.
StoredArray laid_out(const std::function<Bytes()>& open, const Layout& layout);

/// Cuts a range of a box's elements into runs that are unbroken in the whole array too. `take` gets
/// where each begins in the whole, and its range in the box.
void for_each_run(const ArraySpec& whole, const Box& box, Range range,
                  const std::function<void(Index, Range)>& take);

/// Swaps and widens elements that have been read to the front of `bytes` as the layout has them.
void decode(const Layout& layout, std::span<std::byte> bytes);

/// Throws InputError if a header claims more than `stored` bytes could hold, packed by that ratio.
void require_room(const ArraySpec& spec, Index bytes, Index stored, Index ratio = 1);

/// Axes for a shape that a header claims. Throws InputError unless an array could have it.
ArraySpec claimed_spec(DType dtype, const Shape& shape);

}  // namespace lockstep::io
