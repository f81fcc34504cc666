#pragma once

#include "core/io/file.hpp"

// These functions split a text table's lines into cells, and interpret the cells.
namespace lockstep::io::table {

using TableCells = std::vector<std::string_view>;

constexpr std::string_view decimal_digits = "0123456789";

/// A space as the separator stands for any run of spaces and tabs.
void split_cells(std::string_view line, char separator, TableCells& cells);
std::string_view unquoted(std::string_view cell);
/// A cell's text, without its quotes or the apostrophe that marks text for a spreadsheet.
std::string text_in(std::string_view cell);
std::optional<double> number_in(std::string_view cell);
bool is_blank(std::string_view cell);
/// Whether a cell stands for a missing value. A spreadsheet's error codes count as missing.
bool is_missing(std::string_view cell);
bool is_comment(std::string_view line);
/// Whether a cell's comma can only be a decimal mark, as in 1,5 and 0,125, but not 1,250.
bool has_decimal_comma(std::string_view cell);

/// A table's separator and the kinds of its columns, as guessed from its first lines.
struct Dialect {
  explicit Dialect(const Path& file);

  char separator = 0;
  std::vector<bool> numeric;  ///< Whether each column holds numbers.
  bool doubtful = false;      ///< The two columns may be one with a decimal comma.

 private:
  void find_numeric_columns(const Names& sample);
  void consider_decimal_commas(const Names& sample);
};

}  // namespace lockstep::io::table
