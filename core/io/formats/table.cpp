// A table of numbers as text, as programs and spreadsheets save it. docs/files.md has the rules.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::string_view decimal_digits = "0123456789";

/// A blank as the separator means any run of them.
void split_cells(std::string_view line, char separator, Cells& cells) {
  if (separator == ' ') return split_words(trimmed(line), cells);
  cells.clear();
  bool quoted = false;
  for (std::size_t from = 0, to = 0; to <= line.size(); ++to) {
    if (to < line.size() && line[to] == '"') quoted = !quoted;
    if (to < line.size() && (quoted || line[to] != separator)) continue;
    cells.push_back(line.substr(from, to - from));
    from = to + 1;
  }
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  return cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"')
             ? trimmed(cell.substr(1, cell.size() - 2))
             : cell;
}

std::optional<double> number_in(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  std::string text(unquoted(cell));
  if (text.ends_with("°")) text.resize(text.size() - std::string_view("°").size());
  std::ranges::replace(text, ',', '.');
  return parse_written(text);
}

bool is_blank(std::string_view cell) { return unquoted(cell).empty(); }

/// A spreadsheet's errors count as missing.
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

/// Whether a comma can only be a decimal one: 1,5 and 0,125, but not 1,250.
bool has_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  const std::size_t first = cell.find_first_of(decimal_digits);
  return first >= comma || cell[first] == '0' || comma - first > 3 || cell.size() - comma != 4;
}

/// How the lines are laid out, judged from the first of them.
struct Dialect {
  explicit Dialect(const Path& file) {
    Lines lines(file);
    Names sample;
    constexpr std::size_t most_bytes = 1 << 16;
    for (std::size_t bytes = 0; bytes < most_bytes || sample.size() < 8;) {
      const auto line = lines.next();
      if (!line) break;
      if (is_comment(*line) || line->find_first_of(decimal_digits) == std::string::npos) continue;
      bytes += sample.emplace_back(*line).size();
    }
    if (sample.empty()) throw InputError("it holds no numbers");
    // Titles and totals are at the ends.
    const std::string& typical = sample[sample.size() / 2];
    Cells cells;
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

  /// Those with a number below any titles, or with no word beside other numbers.
  void find_numeric_columns(const Names& sample) {
    Cells cells;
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

  /// Lines such as 1,5 may be one column. They are if some have no comma, or one reads 1,05.
  void consider_decimal_commas(const Names& sample) {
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

  char separator = 0;
  std::vector<bool> numeric;  ///< For each column.
  bool doubtful = false;      ///< Its two columns may be one.
};

class Table {
 public:
  explicit Table(const Path& file)
      : dialect_(file), lines_(file), filled_(dialect_.numeric.size()) {
    Cells cells;
    for (auto line = lines_.next(); line; line = lines_.next()) {
      const bool comment = is_comment(*line);
      split_cells(comment ? trimmed(*line).substr(1) : *line, dialect_.separator, cells);
      if (std::ranges::all_of(cells, is_blank) || (comment && rows_ > 0)) continue;
      rows_ == 0 && (comment || is_heading(cells)) ? add_heading(*line, cells) : add_row(cells);
    }
    if (rows_ == 0) throw InputError("it holds no row of numbers");
    if (!comma_.empty() && !point_.empty())
      throw InputError(fmt::format(
          "it has both {} and {}; save it with one decimal mark, and no thousands separator",
          comma_, point_));
    if (!comma_.empty() && !decimal_comma_ && dialect_.separator != ';')
      throw InputError(
          fmt::format("the comma in {} may mark decimals or thousands; save it with decimal "
                      "points, and no thousands separator",
                      comma_));
  }

  [[nodiscard]] StoredArray array(const std::string& column) const {
    const std::vector<Index> chosen =
        column.empty() ? data_columns() : std::vector{column_named(column)};
    const Index width = std::ssize(chosen);
    ArraySpec spec = image_spec(
        rows_ == 1 || width == 1 ? Shape{rows_ * width} : Shape{rows_, width}, DType::float64);
    if (spec.rank() == 1)
      spec.attributes.unit =
          angle_unit(header_.size() > 1 && width == 1
                         ? header_[chosen[0]] + " " + (units_.empty() ? "" : units_[chosen[0]])
                         : heading_);
    const Array values = array_from(
        spec, [&](Index i) { return values_[i / width * filled_.size() + chosen[i % width]]; });
    StoredArray array{.name = column, .spec = spec, .read = source_of(values).read_box};
    if (dialect_.doubtful && header_.size() != 2 && column.empty())
      array.warnings.emplace_back(
          "lines such as 1,5 are read as two columns; if that is a decimal comma, save it with a "
          "point");
    if (doubtful_heading_)
      array.warnings.push_back(excerpt(heading_) + " is taken as a heading, not as a value");
    if (column.empty() && std::ranges::count(dialect_.numeric, false) > 0)
      array.warnings.emplace_back("its columns of text are left out");
    return array;
  }

 private:
  [[nodiscard]] bool is_heading(const Cells& cells) const {
    Index numbers = 0;
    Index words = 0;
    const bool titled = unquoted(cells[0]).find(' ') != std::string::npos;  // "Scan 12, 2024"
    bool counts_up =
        cells.size() > 1 && is_blank(cells[0]);  // As pandas heads a table that has no names.
    for (std::size_t i = 0; i < cells.size(); ++i) {
      counts_up = counts_up && (i == 0 || unquoted(cells[i]) == std::to_string(i - 1));
      if (cells.size() == filled_.size() && !dialect_.numeric[i]) continue;
      if (!is_missing(cells[i])) ++(number_in(cells[i]) ? numbers : words);
    }
    // A row with one mistake in it is no heading.
    return counts_up ||
           (words > 0 && (cells.size() != filled_.size() || numbers < words + (titled ? 1 : 0))) ||
           (numbers == 0 && std::ranges::count_if(cells, is_missing) < std::ssize(cells));
  }

  void add_heading(std::string_view line, const Cells& cells) {
    const auto is_unit = [&](std::string_view cell) {
      return is_blank(cell) || unquoted(cell).find_first_of("([") == 0 ||
             (cell.size() < 8 && !angle_unit(std::string(cell)).empty());
    };
    const bool units = cells.size() > 1 && cells.size() == header_.size() &&
                       std::ranges::count(header_, "") == 0 && std::ranges::any_of(cells, is_unit);
    doubtful_heading_ = !heading_.empty() && filled_.size() == 1 && !is_comment(line) &&
                        line.find_first_of(decimal_digits) != std::string::npos;
    heading_ = line;
    Names& row = units ? units_ : header_;
    row.clear();
    if (cells.size() != filled_.size()) return;
    for (const std::string_view cell : cells) row.emplace_back(unquoted(cell));
  }

  void add_row(Cells& cells) {
    while (cells.size() > filled_.size() && is_blank(cells.back())) cells.pop_back();
    if (cells.size() != filled_.size())
      lines_.refuse(fmt::format("it has {}, but other rows have {}",
                                counted(std::ssize(cells), "cell"), filled_.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string_view cell = unquoted(cells[i]);
      const auto number = dialect_.numeric[i] ? number_in(cell) : std::nullopt;
      if (!number && dialect_.numeric[i] && !is_missing(cell))
        lines_.refuse(excerpt(cell) + " is not a number");
      values_.push_back(number.value_or(NAN));
      filled_[i] = filled_[i] || (dialect_.numeric[i] && !cell.empty());
      if (!number) continue;
      const bool comma = cell.find(',') != std::string::npos;
      std::string& example = comma ? comma_ : point_;
      if (example.empty() && (comma || cell.find('.') != std::string::npos))
        example = fmt::format("{} in line {}", excerpt(cell), lines_.number());
      decimal_comma_ = decimal_comma_ || (comma && has_decimal_comma(cell));
      degrees_ = degrees_ || cell.ends_with("°");
    }
    ++rows_;
  }

  /// Without text, empty margins, or a first column with no name that only counts the rows.
  [[nodiscard]] std::vector<Index> data_columns() const {
    std::vector<Index> columns = indices_of(dialect_.numeric);
    while (!columns.empty() && !filled_[columns.back()]) columns.pop_back();
    bool counts_rows =
        columns.size() > 1 && columns[0] == 0 && !header_.empty() && header_[0].empty();
    for (Index row = 0; counts_rows && row < rows_; ++row)
      counts_rows = values_[row * filled_.size()] == values_[0] + static_cast<double>(row);
    columns.erase(columns.begin(), std::ranges::find_if(columns, [&](Index i) {
                    return filled_[i] && !(i == 0 && counts_rows);
                  }));
    if (columns.empty()) throw InputError("it holds no column of numbers");
    return columns;
  }

  [[nodiscard]] Index column_named(const std::string& name) const {
    const auto named = std::ranges::find(header_, name);
    const Index column =
        named != header_.end() ? named - header_.begin() + 1 : parse_integer(name).value_or(0);
    if (column < 1 || column > std::ssize(filled_))
      throw InputError(
          header_.empty()
              ? fmt::format("its columns have no names, and are numbered 1 to {}", filled_.size())
              : unknown_name("column", name, header_));
    if (!filled_[column - 1]) throw InputError(fmt::format("its column {} holds no numbers", name));
    return column - 1;
  }

  [[nodiscard]] std::string angle_unit(const std::string& heading) const {
    std::string text = lower_case(heading);
    std::ranges::replace(text, '_', ' ');
    const auto has = [&](const Names& words) {
      return std::ranges::any_of(
          words, [&](const std::string& word) { return contains_word(text, word); });
    };
    if (degrees_ || text.find("°") != std::string::npos || has({"deg", "degree", "degrees"}))
      return "degrees";
    return has({"rad", "radian", "radians"}) ? "radians" : "";
  }

  Dialect dialect_;
  Lines lines_;
  std::vector<bool> filled_;
  std::string heading_;  ///< The last line above the numbers.
  Names header_;         ///< Its cells, if it has one for each column.
  Names units_;          ///< A row below those that gives their units.
  bool doubtful_heading_ = false;
  std::vector<double> values_;
  Index rows_ = 0;
  std::string comma_, point_;  ///< The first number with each.
  bool decimal_comma_ = false;
  bool degrees_ = false;
};

FileContents open_table(const Path& file, const std::string& dataset) {
  return {.format = "text", .arrays = {Table(file).array(dataset)}};
}

template <char Separator>
void write_table(const Path& file, const Array& array, const Extras& /*extras*/,
                 const Monitor& monitor) {
  const ArraySpec matrix = as_matrix(array.spec(), "");
  const std::string separator(1, Separator);
  Sink sink(file);
  const std::string& unit = array.spec().attributes.unit;
  if (is_identifier(unit)) sink.write(fmt::format("# {}\n", unit));
  const Names& columns = array.spec().attributes.columns;
  if (std::ssize(columns) == matrix.extent(1) && std::ranges::all_of(columns, is_identifier))
    sink.write((Separator == ' ' ? "# " : "") + join(columns, separator) + "\n");
  for (Index row = 0; row < matrix.extent(0); ++row) {
    monitor.report(static_cast<double>(row) / static_cast<double>(matrix.extent(0)));
    Names cells;
    for (const double value :
         array.values<double>().subspan(row * matrix.extent(1), matrix.extent(1)))
      cells.push_back(fmt::to_string(value));
    // Or 1,5 could be taken for one number.
    if (cells.size() == 2 && parse_integer(cells[0])) cells[0] += ".0";
    sink.write(join(cells, separator) + "\n");
  }
  sink.close();
}

DType table_holds(const ArraySpec& spec) {
  as_matrix(spec, "a table");
  if (is_complex(spec.dtype))
    throw InputError("a table holds real numbers; .mtx holds complex ones as text");
  return DType::float64;
}

}  // namespace

std::vector<Format> table_formats() {
  return {
      {"text", {".csv"}, {}, open_table, write_table<','>, table_holds},
      {"text", {".tsv"}, {}, open_table, write_table<'\t'>, table_holds},
      {"text", {".txt", ".dat", ".tlt", ".rawtlt"}, {}, open_table, write_table<' '>, table_holds}};
}

}  // namespace lockstep::io
