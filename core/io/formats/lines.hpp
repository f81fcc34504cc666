#pragma once

#include <optional>

#include "core/io/layout.hpp"

namespace lockstep::io {

/// The lines of a text file that are not blank, whatever ends them, unpacked if need be.
class Lines {
 public:
  explicit Lines(const Path& file);

  /// Valid until the next call.
  std::optional<std::string_view> next();

  [[nodiscard]] Index number() const { return number_; }
  /// Where in the file the next line is looked for.
  [[nodiscard]] Index offset() const {
    return offset_ - std::ssize(held_) + static_cast<Index>(position_);
  }
  void seek(Index offset) {
    held_.clear();
    position_ = 0;
    offset_ = offset;
  }
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }

  /// Throws InputError with the latest line's number.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  bool read_more();

  Bytes bytes_;
  std::string held_;
  std::size_t position_ = 0;  ///< In `held_`.
  Index offset_ = 0;
  Index number_ = 0;
};

std::string_view trimmed(std::string_view text);

/// The runs between blanks.
void split_words(std::string_view line, std::vector<std::string_view>& words);

/// Like parse_number, but also with a plus sign or Fortran's exponent, as in +1.5D3.
std::optional<double> parse_written(std::string_view text);

/// The start of some text from a file, fit for a message.
std::string excerpt(std::string_view text);

}  // namespace lockstep::io
