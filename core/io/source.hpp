#pragma once

#include <vector>

#include "core/array/selection.hpp"
#include "core/io/file.hpp"
#include "core/io/units.hpp"

// From an array as a file has it to one as stages take it.
namespace lockstep::io {

/// Whether its axes have only the names that any array's get, which say nothing of a scan.
bool has_plain_axes(const ArraySpec& spec);

/// Throws InputError unless there is one distinct name for each axis.
void name_axes(StoredArray& array, const Names& names);

/// Applies an input's `axes`, `spacing` and `unit`, each unless it is empty.
void apply_description(StoredArray& array, const std::string& name, const Names& axes,
                       const Numbers& spacing, const std::string& unit);

/// Its first reading passes on the array's warnings, and counts NaN and infinity.
Source watched(const StoredArray& array, const Path& file);

/// The last selection for an axis wins, and other axes' are ignored.
Box box_of(const ArraySpec& spec, const std::vector<Selection>& selections);

void require_axes(const ArraySpec& spec, const std::vector<Selection>& selections);

/// Keeps what the selections name, and puts frames in the order (angle or frame, row, column) and
/// colours before rows.
Source make_source(const StoredArray& array, const std::vector<Selection>& selections,
                   const Path& file);

}  // namespace lockstep::io
