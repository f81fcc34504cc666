// This file reads text tables of numbers, as programs and spreadsheets save them. docs/files.md has
// the rules.

#include "core/io/formats/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/formats/table_dialect.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

using namespace table;

/// A cell's number, keeping every digit of a long integer; NaN if the cell has no number.
long double exact_number(std::string_view cell, std::optional<double> number) {
  if (number && std::abs(*number) >= 0x1p53 &&
      cell.find_first_not_of("+-0123456789") == std::string::npos)
    return std::strtold(std::string(cell).c_str(), nullptr);
  return number.value_or(NAN);
}

/// The properties of some columns' numbers that decide their type.
struct NumberRange {
  bool whole = true;
  bool rounded = false;  ///< float64 would round at least one number.
  long double least = 0;
  long double most = 0;

  void add(const NumberRange& other) {
    *this = {whole && other.whole, rounded || other.rounded, std::min(least, other.least),
             std::max(most, other.most)};
  }
  void add(long double value) {
    const auto plain = static_cast<double>(value);
    if (std::isnan(plain))
      whole = false;
    else
      add({plain == std::floor(plain), plain != value, value, value});
  }
  /// The type is float64, unless all numbers are integers and some are too long for it.
  [[nodiscard]] DType type() const {
    if (whole && rounded && least >= -0x1p63L && most < 0x1p63L) return DType::int64;
    return whole && rounded && least >= 0 && most < 0x1p64L ? DType::uint64 : DType::float64;
  }
};

/// A text table. The constructor scans the file once to learn its layout, and keeps none of its
/// numbers.
class Table : public std::enable_shared_from_this<Table> {
 public:
  explicit Table(const Path& file)
      : file_(file),
        dialect_(file),
        lines_(file),
        filled_(dialect_.numeric.size()),
        ranges_(filled_.size()) {
    constexpr Index bookmark_bytes = 1 << 16;
    TableCells cells;
    for (Index offset = lines_.offset(); const auto line = lines_.next();
         offset = lines_.offset()) {
      const auto [comment, empty] = split_line(*line, cells);
      if (empty || (comment && rows_ > 0)) continue;
      if (rows_ == 0 && (comment || is_heading(cells))) {
        add_heading(*line, cells);
        continue;
      }
      if (rows_ == 0 || offset - bookmarks_.rbegin()->second > bookmark_bytes)
        bookmarks_[rows_] = offset;
      add_row(cells);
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
      spec.attributes.set(
          attribute::unit,
          angle_unit(header_.size() > 1 && width == 1
                         ? header_[chosen[0]] + " " + (units_.empty() ? "" : units_[chosen[0]])
                         : heading_));
    add_names(spec, chosen);
    NumberRange range;
    for (const Index i : chosen) range.add(ranges_[i]);
    spec.dtype = range.type();
    StoredArray array =
        filled_by(spec, [table = shared_from_this(), chosen](const Box& box, const Array& into,
                                                             const Monitor& monitor) {
          const bool one_row = box.size() == 1 && chosen.size() > 1;
          const Range across = box.size() == 2 || one_row ? box.back() : Range{0, 1};
          table->read(one_row ? Range{0, 1} : box[0],
                      std::span(chosen).subspan(across.from, across.size()), into, monitor);
        });
    array.read_unit = ReadUnit::frames;
    array.buffer = name_copies * name_bytes_ + 100 * std::ssize(filled_);
    array.name = column;
    if (dialect_.doubtful && header_.size() != 2 && column.empty())
      array.warnings.emplace_back(
          "lines such as 1,5 are read as two columns; if that is a decimal comma, save it with a "
          "point");
    if (may_be_headed_by_numbers())
      array.warnings.emplace_back(
          "its first row is read as values; if it is a heading, empty its first cell");
    if (!is_integer(spec.dtype) && range.rounded)
      array.warnings.emplace_back(
          "no type holds both its fractions and its integers beyond 2^53, so those are rounded; "
          "FILE:COLUMN reads one column exactly");

    if (doubtful_heading_)
      array.warnings.push_back(excerpt(heading_) + " is taken as a heading, not as a value");
    if (column.empty() && std::ranges::count(dialect_.numeric, false) > 1)
      array.warnings.emplace_back(
          "its first column of text names its rows, and the others are left out");
    return array;
  }

 private:
  [[nodiscard]] std::size_t name_column() const {
    return std::ranges::find(dialect_.numeric, false) - dialect_.numeric.begin();
  }

  void add_names(ArraySpec& spec, const std::vector<Index>& chosen) const {
    Names names;
    for (std::size_t i = 0; !header_.empty() && i < chosen.size(); ++i) {
      const std::string unit = units_.empty() ? "" : units_[chosen[i]];
      names.push_back(header_[chosen[i]] + (unit.empty() ? "" : " " + unit));
    }
    if (names.size() == 1) spec.attributes.set(attribute::heading, names[0]);
    if (names.size() > 1 && std::ranges::count(names, "") < std::ssize(names))
      spec.attributes.set(attribute::columns, names);
    if (row_names_.empty()) return;
    if (rows_ == 1 && chosen.size() > 1) spec.axes = unnamed_axes({1, std::ssize(chosen)});
    spec.attributes.set(attribute::rows, row_names_);
    if (!header_.empty()) spec.attributes.set(attribute::row_heading, header_[name_column()]);
  }

  /// Splits a line into cells. Returns whether the line is a comment, and whether it is empty.
  std::pair<bool, bool> split_line(std::string_view line, TableCells& cells) const {
    split_cells(line, dialect_.separator, cells);
    const bool comment = is_comment(line) && !is_numbered_row(cells);
    if (comment && !begins_with_a_name(line))
      split_cells(trimmed(line).substr(1), dialect_.separator, cells);
    // A single empty cell is quoted, to distinguish it from an empty line.
    return {comment, std::ranges::all_of(cells, is_blank) &&
                         (filled_.size() > 1 || trimmed(line) != "\"\"")};
  }

  void read(Range rows, std::span<const Index> columns, Array into, const Monitor& monitor) const {
    auto [row, offset] = std::pair<Index, Index>(*std::prev(bookmarks_.upper_bound(rows.from)));
    LineReader lines(file_);
    lines.seek(offset);
    TableCells cells;
    while (row < rows.to) {
      const auto line = lines.next();
      if (!line) throw InputError("it is cut short");
      if (const auto [comment, empty] = split_line(*line, cells);
          comment || empty || row++ < rows.from)
        continue;
      if (row % 1024 == 0)
        monitor.report(static_cast<double>(row - rows.from) / static_cast<double>(rows.size()));
      cells.resize(filled_.size());
      with_type(into.spec().dtype, [&, done = row - 1 - rows.from]<class T>(T) {
        std::ranges::transform(columns, &into.writable<T>()[done * columns.size()],
                               [&](Index column) {
                                 const std::string_view cell = unquoted(cells[column]);
                                 return static_cast<T>(exact_number(cell, number_in(cell)));
                               });
      });
    }
  }

  /// A row with a name such as #1 is not a comment.
  [[nodiscard]] bool is_numbered_row(const TableCells& cells) const {
    return cells.size() == filled_.size() && name_column() == 0 &&
           unquoted(cells[0]).find_first_of(decimal_digits) == 1;
  }

  /// In a spreadsheet's heading, # and %CV are names.
  [[nodiscard]] bool begins_with_a_name(std::string_view line) const {
    line = trimmed(line);
    return dialect_.separator != ' ' && line.size() > 1 &&
           (line[1] == dialect_.separator ||
            (line[0] == '%' && std::isalpha(static_cast<unsigned char>(line[1])) != 0));
  }

  /// In a table with no heading, an ascending first row may be a heading of wavelengths or years.
  [[nodiscard]] bool may_be_headed_by_numbers() const {
    if (!header_.empty() || name_column() != 0 || filled_.size() < 4 || rows_ < 2) return false;
    const std::span first = std::span(first_row_).subspan(1);
    return std::ranges::adjacent_find(first, std::not_fn(std::less())) == first.end();
  }

  [[nodiscard]] bool is_heading(const TableCells& cells) const {
    // An empty corner above the rows' names marks a heading, even one of years or wavelengths.
    if (header_.empty() && cells.size() == filled_.size() && name_column() == 0 &&
        is_blank(cells[0]))
      return true;
    Index numbers = 0;
    Index words = 0;
    // A title such as "Scan 12, 2024" has a space.
    const bool titled = unquoted(cells[0]).find(' ') != std::string::npos;
    // pandas heads unnamed columns with 0, 1, 2 and so on.
    bool counts_up = cells.size() > 1 && is_blank(cells[0]);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      counts_up = counts_up && (i == 0 || unquoted(cells[i]) == std::to_string(i - 1));
      if (cells.size() == filled_.size() && !dialect_.numeric[i]) continue;
      if (!is_missing(cells[i])) ++(number_in(cells[i]) ? numbers : words);
    }
    // A row of numbers with one mistake in it is not a heading.
    return counts_up ||
           (words > 0 && (cells.size() != filled_.size() || numbers < words + (titled ? 1 : 0))) ||
           (numbers == 0 && std::ranges::count_if(cells, is_missing) < std::ssize(cells));
  }

  void add_heading(std::string_view line, const TableCells& cells) {
    const auto is_unit = [&](std::string_view cell) {
      return is_blank(cell) || unquoted(cell).find_first_of("([") == 0 ||
             (cell.size() < 8 && !angle_unit(std::string(cell)).empty());
    };
    doubtful_heading_ = !heading_.empty() && filled_.size() == 1 && !is_comment(line) &&
                        line.find_first_of(decimal_digits) != std::string::npos;
    Names row(cells.size());
    std::ranges::transform(cells, row.begin(), text_in);
    const bool plain = !is_comment(line);
    const bool follows = cells.size() > 1 && cells.size() == header_.size() &&
                         std::count(header_.begin() + 1, header_.end(), "") == 0;
    const bool below_names = follows && plain_header_;
    // The line is only a comment.
    if (below_names && !plain && !std::ranges::any_of(cells, is_unit)) return;
    heading_ = line;
    short_header_ = plain && row.size() + 1 == filled_.size() ? row : Names();
    if (below_names && header_[0].empty() &&
        std::count(row.begin() + 1, row.end(), "") + 1 == std::ssize(row)) {
      header_[0] = row[0];  // pandas names the index on a line of its own.
    } else if (below_names ||
               (follows && !header_[0].empty() && std::ranges::any_of(cells, is_unit))) {
      if (!units_.empty()) header_ = units_;
      units_ = row;
    } else {
      header_ = row.size() == filled_.size() ? row : Names();
      units_.clear();
      plain_header_ = plain;
    }
  }

  /// R's heading has no cell above the rows' names, which it quotes even if they are numbers.
  void complete_short_header(const TableCells& first_row) {
    const auto is_quoted = [](std::string_view text) { return trimmed(text).starts_with('"'); };
    const bool named = name_column() == 0 || (is_quoted(heading_) && is_quoted(first_row[0]) &&
                                              !is_quoted(first_row.back()));
    if (short_header_.empty() || !named) return;
    header_ = short_header_;
    header_.insert(header_.begin(), "");
    dialect_.numeric[0] = false;
  }

  void add_row(TableCells& cells) {
    if (rows_ == 0) complete_short_header(cells);
    while (cells.size() > filled_.size() && is_blank(cells.back())) cells.pop_back();
    if (cells.size() != filled_.size())
      lines_.refuse(fmt::format("it has {}, but other rows have {}",
                                counted(std::ssize(cells), "cell"), filled_.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string_view cell = unquoted(cells[i]);
      const auto number = dialect_.numeric[i] ? number_in(cell) : std::nullopt;
      if (!number && dialect_.numeric[i] && !is_missing(cell))
        lines_.refuse(excerpt(cell) + " is not a number");
      if (i == name_column())
        name_bytes_ +=
            Index{sizeof(std::string)} + std::ssize(row_names_.emplace_back(text_in(cells[i])));
      ranges_[i].add(exact_number(cell, number));
      if (rows_ == 0) first_row_.push_back(number.value_or(NAN));
      if (i == 0) counts_up_ = counts_up_ && number == first_row_[0] + static_cast<double>(rows_);
      filled_[i] = filled_[i] || (dialect_.numeric[i] && !cell.empty());
      if (number) note_spelling(cell);
    }
    ++rows_;
  }

  void note_spelling(std::string_view number) {
    const bool comma = number.find(',') != std::string::npos;
    std::string& example = comma ? comma_ : point_;
    if (example.empty() && (comma || number.find('.') != std::string::npos))
      example = fmt::format("{} in line {}", excerpt(number), lines_.number());
    decimal_comma_ = decimal_comma_ || (comma && has_decimal_comma(number));
    degrees_ = degrees_ || number.ends_with("°");
  }

  /// The columns of data. This excludes text, empty margins, and an unnamed first column that only
  /// counts the rows.
  [[nodiscard]] std::vector<Index> data_columns() const {
    std::vector<Index> columns = indices_of(dialect_.numeric);
    while (!columns.empty() && !filled_[columns.back()]) columns.pop_back();
    const bool counts_rows = counts_up_ && columns.size() > 1 && columns[0] == 0 &&
                             !header_.empty() && header_[0].empty();
    columns.erase(columns.begin(), std::ranges::find_if(columns, [&](Index i) {
                    return filled_[i] && !(i == 0 && counts_rows);
                  }));
    if (columns.empty()) throw InputError("it holds no column of numbers");
    return columns;
  }

  [[nodiscard]] Index column_named(const std::string& name) const {
    const Names& row = std::ranges::count(header_, name) > 0 ? header_ : units_;
    const auto named = std::ranges::find(row, name);
    const Index column =
        named != row.end() ? named - row.begin() + 1 : parse_integer(name).value_or(0);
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

  /// The rows' names are part of the spec, and a run holds about this many copies of that.
  static constexpr Index name_copies = 24;

  Path file_;
  Dialect dialect_;
  LineReader lines_;
  std::vector<bool> filled_;
  std::vector<NumberRange> ranges_;
  std::map<Index, Index> bookmarks_;  ///< The file offsets of some rows, by row number.
  std::string heading_;               ///< The last line above the numbers.
  Names header_;                      ///< The heading's cells, if it has one for each column.
  Names units_;                ///< A row below the header, of units or of a second level of names.
  Names short_header_;         ///< The heading's cells, if it has one too few.
  bool plain_header_ = false;  ///< The header's line is not a comment.
  bool doubtful_heading_ = false;
  Numbers first_row_;
  bool counts_up_ = true;  ///< The first column rises by 1 from row to row.
  Names row_names_;
  Index name_bytes_ = 0;
  Index rows_ = 0;
  std::string comma_, point_;  ///< The first number written with each decimal mark.
  bool decimal_comma_ = false;
  bool degrees_ = false;
};

FileContents open_table(const Path& file, const std::string& dataset) {
  return {.format = "text", .arrays = {std::make_shared<Table>(file)->array(dataset)}};
}

}  // namespace

std::vector<Format> table_formats() {
  return {
      {"text", {".csv"}, {}, open_table, write_table<','>, table_holds},
      {"text", {".tsv"}, {}, open_table, write_table<'\t'>, table_holds},
      {"text", {".txt", ".dat", ".tlt", ".rawtlt"}, {}, open_table, write_table<' '>, table_holds}};
}

}  // namespace lockstep::io
