#include "core/api/batch/item_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/io/formats/lines.hpp"
#include "core/io/formats/table_dialect.hpp"

namespace lockstep::batch {
namespace {

struct TableLine {
  Index number;
  std::string text;
};

[[noreturn]] void refuse_line(Index number, const std::string& cause) {
  throw InputError(fmt::format("line {}: {}", number, cause));
}

/// A label such as #12 begins no comment.
bool is_remark(std::string_view line) {
  return io::table::is_comment(line) &&
         io::trimmed(line).find_first_of(io::table::decimal_digits) != 1;
}

/// Joins the lines of a quoted cell that has several (RFC 4180).
std::vector<TableLine> lines_of(const io::Path& file) {
  std::vector<TableLine> lines;
  io::LineReader reader(file);
  bool quoted = false;
  while (const auto line = reader.next()) {
    if (quoted) {
      lines.back().text.append(" ").append(*line);
    } else {
      lines.push_back({reader.number(), std::string(*line)});
      if (is_remark(*line)) continue;
    }
    quoted = quoted != (std::ranges::count(*line, '"') % 2 == 1);
  }
  if (quoted) refuse_line(lines.back().number, "a quotation mark is never closed");
  return lines;
}

Names texts_of(const io::table::TableCells& cells) {
  Names texts(cells.size());
  std::ranges::transform(cells, texts.begin(), io::table::text_in);
  return texts;
}

/// Sets the table's headings and separator, and returns the header's place among the lines.
std::size_t find_header(const std::vector<TableLine>& lines,
                        const std::function<bool(const std::string&)>& known, ItemTable& table) {
  constexpr std::size_t most_titles = 30;
  std::size_t header = 0;
  std::pair<Index, bool> best{0, true};
  io::table::TableCells cells;
  for (std::size_t i = 0; i < std::min(lines.size(), most_titles); ++i) {
    // NumPy writes its header as a comment.
    const bool remark = is_remark(lines[i].text);
    const std::string_view text = remark ? io::trimmed(lines[i].text).substr(1) : lines[i].text;
    for (const char separator : {'\n', '\t', ';', ',', '|'}) {
      io::table::split_cells(text, separator, cells);
      const Names headings = texts_of(cells);
      const std::pair score(std::ranges::count_if(headings, known), !remark);
      if (score <= best) continue;
      best = score;
      header = i;
      table.headings = headings;
      table.separator = separator;
    }
  }
  if (best.first == 0) {
    throw InputError(
        "it has no header that names an input, a setting such as recon.center, or 'name'; its "
        "cells must be parted by commas, semicolons or tabs");
  }
  return header;
}

Names cells_of(const TableLine& line, const ItemTable& table) {
  io::table::TableCells cells;
  io::table::split_cells(line.text, table.separator, cells);
  // Two stray marks would otherwise join their rows unnoticed.
  for (const std::string_view cell : cells) {
    if (io::table::unquoted(cell) == io::trimmed(cell) && cell.find('"') != std::string::npos)
      refuse_line(line.number, io::excerpt(cell) + " has a quotation mark, but is not quoted");
  }
  Names texts = texts_of(cells);
  if (std::ranges::all_of(texts, &std::string::empty)) return {};
  const std::size_t width = table.headings.size();
  while (texts.size() > width && texts.back().empty()) texts.pop_back();
  if (texts.size() != width)
    refuse_line(line.number, fmt::format("it has {}, and the header has {}",
                                         counted(std::ssize(texts), "cell"), width));
  return texts;
}

/// A first column without a heading counts the rows, as pandas and R write it.
void drop_unnamed_columns(ItemTable& table) {
  for (Index column = std::ssize(table.headings) - 1; column >= 0; --column) {
    if (!table.headings[column].empty()) continue;
    table.headings.erase(table.headings.begin() + column);
    for (auto& [line, cells] : table.rows) {
      if (!cells[column].empty() && (column > 0 || !parse_integer(cells[column])))
        refuse_line(line, io::excerpt(cells[column]) + " is in a column that has no heading");
      cells.erase(cells.begin() + column);
    }
  }
}

}  // namespace

ItemTable read_item_table(const io::Path& file,
                          const std::function<bool(const std::string&)>& known) {
  const std::vector<TableLine> lines = lines_of(file);
  ItemTable table;
  const std::size_t header = find_header(lines, known, table);
  while (table.headings.back().empty()) table.headings.pop_back();
  for (const TableLine& line : std::span(lines).subspan(header + 1)) {
    if (is_remark(line.text)) continue;
    if (Names cells = cells_of(line, table); !cells.empty())
      table.rows.push_back({line.number, std::move(cells)});
  }
  if (table.rows.empty()) throw InputError("it has no row below its header");
  drop_unnamed_columns(table);
  return table;
}

}  // namespace lockstep::batch
