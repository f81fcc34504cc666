#pragma once

#include "core/io/file.hpp"

namespace lockstep::batch {

/// A CSV or TSV file whose cells are text.
struct ItemTable {
  struct Row {
    Index line = 0;
    Names cells;  ///< One for each heading.
  };

  Names headings;
  std::vector<Row> rows;
  char separator = '\n';  ///< A line feed for a table of one column.
};

/// The line with the most headings that are `known` is the header, and tells the separator. Titles
/// above it, comments, empty rows and columns without a heading or a value are left out. Throws
/// InputError with the line and the cause, but not the path.
ItemTable read_item_table(const io::Path& file,
                          const std::function<bool(const std::string&)>& known);

}  // namespace lockstep::batch
