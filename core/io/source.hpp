#pragma once

#include <vector>

#include "core/io/file.hpp"
#include "core/pipeline/plan.hpp"

// From an array as a file has it to one as stages take it.
namespace lockstep::io {

/// Throws InputError unless there is one distinct name for each axis.
void name_axes(StoredArray& array, const Names& names);

/// Applies an input's `axes`, `spacing` and `unit`.
void apply_description(StoredArray& array, const InputDefinition& input);

/// Keeps what the selections name (the last for an axis wins, and other axes' are ignored), and
/// puts frames in the order (angle or frame, row, column).
Source make_source(const StoredArray& array, const std::vector<Selection>& selections,
                   const Path& file);

}  // namespace lockstep::io
