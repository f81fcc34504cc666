#include "core/io/formats/table_dialect.hpp"

#include <algorithm>
#include <array>

#include "core/io/formats/lines.hpp"
#include "core/io/formats/table.hpp"

namespace lockstep::io::table {

void split_cells(std::string_view line, char separator, TableCells& cells) {
  if (separator == ' ') line = trimmed(line);
  if (separator == ' ' && line.find('"') == std::string::npos) return split_words(line, cells);
  cells.clear();
  bool quoted = false;
  for (std::size_t from = 0, to = 0; to <= line.size(); ++to) {
    if (to < line.size() && line[to] == '"') quoted = !quoted;
    if (to < line.size() &&
        (quoted || (line[to] != separator && (separator != ' ' || line[to] != '\t'))))
      continue;
    if (separator != ' ' || to > from) cells.push_back(line.substr(from, to - from));
    from = to + 1;
  }
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  return cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')
             ? trimmed(cell.substr(1, cell.size() - 2))
             : cell;
}

std::string text_in(std::string_view cell) {
  std::string text(unquoted(cell));
  for (std::size_t at = 0;
       trimmed(cell).starts_with('"') && (at = text.find("\"\"", at)) != std::string::npos; ++at)
    text.erase(at, 1);
  const bool marked = text.starts_with('\'') &&
                      (text.find_first_of(formula_marks) == 1 || parse_written(text.substr(1)));
  return marked ? text.substr(1) : text;
}

std::optional<double> number_in(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  std::string text(unquoted(cell));
  if (text.ends_with("°")) text.resize(text.size() - std::string_view("°").size());
  std::ranges::replace(text, ',', '.');
  return parse_written(text);
}

bool is_blank(std::string_view cell) { return unquoted(cell).empty(); }

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 12> marks{"",      "na",     "n/a",     "null",
                                                   "none",  "#n/a",   "#div/0!", "#value!",
                                                   "#ref!", "#name?", "#num!",   "#null!"};
  return std::ranges::count(marks, lower_case(std::string(unquoted(cell)))) > 0;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return (line.starts_with('#') && !is_missing(line.substr(0, line.find_first_of(",;| \t")))) ||
         line.starts_with('%');
}

bool has_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  const std::size_t first = cell.find_first_of(decimal_digits);
  return first >= comma || cell[first] == '0' || comma - first > 3 || cell.size() - comma != 4;
}

Dialect::Dialect(const Path& file) {
  LineReader lines(file);
  Names sample;
  constexpr std::size_t most_bytes = 1 << 16;
  for (std::size_t bytes = 0; bytes < most_bytes || sample.size() < 8;) {
    const auto line = lines.next();
    if (!line) break;
    if (is_comment(*line) || line->find_first_of(decimal_digits) == std::string::npos) continue;
    bytes += sample.emplace_back(*line).size();
  }
  if (sample.empty()) throw InputError("it holds no numbers");
  // A line from the middle is used, since titles and totals are at the ends.
  const std::string& typical = sample[sample.size() / 2];
  TableCells cells;
  const auto numbers_with = [&](char tried) {
    split_cells(typical, tried, cells);
    const auto numbers = std::ranges::count_if(
        cells, [](std::string_view cell) { return number_in(cell).has_value(); });
    return cells.size() > 1 ? numbers : 0;
  };
  for (const char tried : {';', '\t', '|'}) {
    if (separator == 0 && numbers_with(tried) > 0) separator = tried;
  }
  if (separator == 0 && numbers_with(' ') > 1 &&
      std::ranges::all_of(
          cells, [](std::string_view cell) { return number_in(cell) && !cell.ends_with(','); }))
    separator = ' ';
  if (separator == 0) separator = numbers_with(',') > 0 ? ',' : ' ';
  if (separator == ',') consider_decimal_commas(sample);
  find_numeric_columns(sample);
  if (std::ranges::count(numeric, true) == 0)
    throw InputError(excerpt(typical) + " is not a row of numbers");
}

/// A column is numeric if it has a number in the sample's second half, or has no word in any row of
/// numbers.
void Dialect::find_numeric_columns(const Names& sample) {
  TableCells cells;
  std::map<std::size_t, Index> widths;
  for (const std::string& line : sample) {
    split_cells(line, separator, cells);
    if (++widths[cells.size()] >= widths[numeric.size()]) numeric.resize(cells.size());
  }
  std::vector<bool> worded(numeric.size());
  const auto is_number = [](std::string_view cell) { return number_in(cell).has_value(); };
  for (std::size_t row = 0; row < sample.size(); ++row) {
    split_cells(sample[row], separator, cells);
    const bool late = row >= sample.size() / 2;
    if (cells.size() != numeric.size() || !(late || std::ranges::any_of(cells, is_number)))
      continue;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (is_number(cells[i])) numeric[i] = numeric[i] || late;
      if (!is_number(cells[i]) && !is_missing(cells[i])) worded[i] = true;
    }
  }
  for (std::size_t i = 0; i < numeric.size(); ++i) numeric[i] = numeric[i] || !worded[i];
}

/// Lines such as 1,5 may be one column with decimal commas. That is certain if some line has no
/// comma, or one reads like 1,05.
void Dialect::consider_decimal_commas(const Names& sample) {
  bool certain = false;
  bool begun = false;
  for (const std::string& line : sample) {
    const std::string_view text = trimmed(line);
    const bool one_number = number_in(text) && text.find_first_of(".\"") == std::string::npos &&
                            !text.ends_with(',') && !text.starts_with(',');
    if (!one_number && begun) return;
    begun = one_number;
    const std::size_t comma = text.find(',');
    certain = certain || (one_number && (comma == std::string::npos ||
                                         (text[comma + 1] == '0' && comma + 2 < text.size())));
  }
  if (certain) separator = ' ';
  doubtful = begun && !certain;
}

}  // namespace lockstep::io::table
