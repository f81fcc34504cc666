#pragma once

#include <vector>

#include "core/array/selection.hpp"
#include "core/io/file.hpp"
#include "core/io/units.hpp"

// These functions turn an array as a file stores it into a Source for the stages.
namespace lockstep::io {

/// Whether the axes have only the default names t, z, y and x, which do not mark it as a scan.
bool has_plain_axes(const ArraySpec& spec);

/// Throws InputError unless there is one distinct name for each axis.
void name_axes(StoredArray& array, const Names& names);

/// Applies an input's `axes`, `spacing` and `unit`, each unless it is empty.
void apply_description(StoredArray& array, const std::string& name, const Names& axes,
                       const Numbers& spacing, const std::string& unit);

/// Makes a source whose first read passes on the array's warnings, and warns of NaN and infinity.
Source watched(const StoredArray& array, const Path& file);

void require_axes(const ArraySpec& spec, const std::vector<Selection>& selections);

/// Makes a source of the selected part, with a scan's axes in the order (angle or frame, row,
/// column) and colours before rows.
Source make_source(const StoredArray& array, const std::vector<Selection>& selections,
                   const Path& file);

}  // namespace lockstep::io
