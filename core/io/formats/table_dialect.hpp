#pragma once

#include "core/io/file.hpp"

// A text table's cells, and how its lines are laid out.
namespace lockstep::io::table {

using Cells = std::vector<std::string_view>;

constexpr std::string_view decimal_digits = "0123456789";

/// A blank as the separator means any run of them.
void split_cells(std::string_view line, char separator, Cells& cells);
std::string_view unquoted(std::string_view cell);
/// A name as it was before it was quoted, and marked as text for a spreadsheet.
std::string text_in(std::string_view cell);
std::optional<double> number_in(std::string_view cell);
bool is_blank(std::string_view cell);
/// A spreadsheet's errors count as missing.
bool is_missing(std::string_view cell);
bool is_comment(std::string_view line);
/// Whether a comma can only be a decimal one: 1,5 and 0,125, but not 1,250.
bool has_decimal_comma(std::string_view cell);

/// It is judged from the first lines.
struct Dialect {
  explicit Dialect(const Path& file);

  char separator = 0;
  std::vector<bool> numeric;  ///< For each column.
  bool doubtful = false;      ///< Its two columns may be one.

 private:
  void find_numeric_columns(const Names& sample);
  void consider_decimal_commas(const Names& sample);
};

}  // namespace lockstep::io::table
