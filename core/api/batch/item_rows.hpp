#pragma once

#include "core/api/batch/name_template.hpp"
#include "core/pipeline/pipeline.hpp"

namespace lockstep::batch {

/// What a row of a batch's table says of its item.
struct ItemRow {
  std::string origin;  ///< The table and the line, for messages.
  std::string input;   ///< The item itself, if the table has a column for it.
  Overrides overrides;
  Fields fields;  ///< Every cell, by its heading in lower case.
};

/// Reads a table of items for a pipeline, whose input `each` they are. `used` are the fields of the
/// batch's templates. Throws InputError if a column means nothing or the pipeline refuses a cell.
std::vector<ItemRow> read_item_rows(const Path& file, const Pipeline& pipeline,
                                    const std::string& each, const Names& used);

/// Makes a location that is written in a file start from that file's folder.
std::string location_in(const Path& file, const std::string& location);

}  // namespace lockstep::batch
