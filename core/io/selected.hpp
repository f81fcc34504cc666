#pragma once

#include "core/array/selection.hpp"
#include "core/io/file.hpp"

namespace lockstep::io {

/// What the selections keep of each axis. The last one for an axis wins, and those of absent axes
/// are ignored.
std::vector<SteppedRange> ranges_of(const ArraySpec& spec,
                                    const std::vector<Selection>& selections);

/// The part of an array that the ranges pick, one for each axis. What lies between two steps is
/// read only if skipping it would take longer.
StoredArray picked(const StoredArray& array, const std::vector<SteppedRange>& ranges);

}  // namespace lockstep::io
