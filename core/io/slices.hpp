#pragma once

#include "core/io/file.hpp"

// A stack as a folder of files, each of which says where in the stack it lay.
namespace lockstep::io {

/// Of one index of the first axis.
ArraySpec slice_spec(const ArraySpec& stack, Index index);

/// Gives a stack of frames, whose first axis is new and whose attributes are the first frame's,
/// what holds for them all: the axis that they were cut from, or a place that they share.
void describe_stack(ArraySpec& stack, const std::vector<StoredArray>& frames);

}  // namespace lockstep::io
