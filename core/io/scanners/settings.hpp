#pragma once

#include <optional>

#include "core/io/file.hpp"

namespace lockstep::io {

/// A scanner's file of [sections] with lines of KEY=VALUE. A key is named as "Section/Key", in any
/// letter case. An empty value counts as absent.
class ScannerSettings {
 public:
  /// Throws InputError, saying that the file is not `what`, unless it begins with one of
  /// `sections`.
  ScannerSettings(const Path& file, const Names& sections, const std::string& what);

  /// The value, or an empty string.
  [[nodiscard]] std::string text(const std::string& key) const;
  /// Whether the value begins with `word`, in any letter case.
  [[nodiscard]] bool says(const std::string& key, const std::string& word) const;

  /// These throw InputError if the value is not such a number. The last two also do if it is
  /// absent.
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] double length(const std::string& key) const;
  [[nodiscard]] Index count(const std::string& key, Index most) const;

 private:
  [[noreturn]] void refuse(const std::string& key, const std::string& wanted) const;

  std::map<std::string, std::string> values_;
};

/// A number of at most 10^9 in size, with a decimal point or comma.
std::optional<double> parse_setting(std::string_view text);

/// Reads the table that ends a file. Each of its lines has a view's name or number, and then
/// `count` or more numbers, which are returned. Blanks, semicolons or `separators` divide the
/// cells.
std::vector<Numbers> numbers_by_view(const Path& file, std::string_view separators, Index count);

}  // namespace lockstep::io
