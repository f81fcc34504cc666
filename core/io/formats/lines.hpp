#pragma once

#include <optional>

#include "core/io/layout.hpp"

namespace lockstep::io {

/// Reads the lines of a text file that are not blank. Any line ending and gzip compression are
/// accepted.
class LineReader {
 public:
  explicit LineReader(const Path& file);

  /// The next line, which stays valid until the next call.
  std::optional<std::string_view> next();

  [[nodiscard]] Index number() const { return number_; }
  /// The file offset from which the next line will be read.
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
  std::size_t position_ = 0;  ///< An offset into `held_`.
  Index offset_ = 0;
  Index number_ = 0;
};

std::string_view trimmed(std::string_view text);

/// Splits a line at runs of spaces and tabs.
void split_words(std::string_view line, std::vector<std::string_view>& words);

/// Like parse_number, but also accepts a plus sign or Fortran's exponent, as in +1.5D3.
std::optional<double> parse_written(std::string_view text);

/// The start of some text from a file, quoted and cleaned for use in a message.
std::string excerpt(std::string_view text);

}  // namespace lockstep::io
