#include <algorithm>

#include <fmt/format.h>

#include "core/io/formats/lines.hpp"
#include "core/io/formats/table.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {

std::string text_cell(std::string text, char separator, bool must_look_like_text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  text = trimmed(text);
  if (text.find_first_of(formula_marks) == 0 || (must_look_like_text && parse_written(text)))
    text.insert(0, "'");
  const bool splits = text.find_first_of(",;|\"#%") != std::string::npos ||
                      (separator == ' ' && (text.empty() || text.find(' ') != std::string::npos));
  if (!splits) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

namespace {

/// The line of column names; empty if the table has none.
std::string heading_line(const Attributes& known, Index width, bool named_rows, char separator) {
  Names names = known[attribute::columns];
  if (width == 1 && known.has(attribute::heading.name)) names = {known[attribute::heading]};
  if (std::ssize(names) != width) names.clear();
  if (names.empty()) return "";
  // Numeric names would be read back as a row of data, unless words beside them or an empty corner
  // show otherwise.
  const Index numbers = std::ranges::count_if(
      names, [](const std::string& name) { return parse_written(name).has_value(); });
  const bool cornered = named_rows && known[attribute::row_heading].empty();
  for (std::string& name : names)
    name = text_cell(name, separator, !cornered && 2 * numbers >= width);
  if (named_rows)
    names.insert(names.begin(), text_cell(known[attribute::row_heading], separator, false));
  return (separator == ' ' ? "# " : "") + join(names, {&separator, 1}) + "\n";
}

}  // namespace

template <char Separator>
void write_table(const Path& file, const Array& array, const Extras& /*extras*/,
                 const Monitor& monitor) {
  const Attributes& known = array.spec().attributes;
  const bool one_row = std::ssize(known[attribute::columns]) == array.size();
  const Index height = one_row ? 1 : as_matrix(array.spec(), "").extent(0);
  const Index width = height > 0 ? array.size() / height : array.spec().extent(-1);
  const Names& rows = known[attribute::rows];
  const bool named_rows = std::ssize(rows) == height;
  FileWriter writer(file);
  if (is_identifier(known[attribute::unit]))
    writer.write(fmt::format("# {}\n", known[attribute::unit]));
  writer.write(heading_line(known, width, named_rows, Separator));
  for (Index row = 0; row < height; ++row) {
    monitor.report(static_cast<double>(row) / static_cast<double>(height));
    Names cells;
    if (named_rows) cells.push_back(text_cell(rows[row], Separator, true));
    with_type(array.spec().dtype, [&]<class T>(T) {
      for (const T value : array.values<T>().subspan(row * width, width))
        cells.push_back(fmt::to_string(value));
    });
    // Without a decimal point, a row such as 1,5 could be read as one number.
    if (cells.size() == 2 && cells[0].size() < 16 && parse_integer(cells[0])) cells[0] += ".0";
    writer.write(join(cells, std::string(1, Separator)) + "\n");
  }
  writer.close();
}

template void write_table<','>(const Path&, const Array&, const Extras&, const Monitor&);
template void write_table<'\t'>(const Path&, const Array&, const Extras&, const Monitor&);
template void write_table<' '>(const Path&, const Array&, const Extras&, const Monitor&);

DType table_holds(const ArraySpec& spec) {
  as_matrix(spec, "a table");
  if (is_complex(spec.dtype))
    throw InputError("a table holds real numbers; .mtx holds complex ones as text");
  return is_integer(spec.dtype) ? spec.dtype : DType::float64;
}

}  // namespace lockstep::io
