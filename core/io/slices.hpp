#pragma once

#include "core/io/file.hpp"

// A stack can be saved as a folder of files, each of which records its position in the stack.
namespace lockstep::io {

/// The spec of one index of a stack's first axis, with attributes that record its position.
ArraySpec slice_spec(const ArraySpec& stack, Index index);

/// Completes the spec of a stack of frames, which has a new first axis and the first frame's
/// attributes. It restores the axis that the frames were cut from, or keeps a position that all
/// share.
void describe_stack(ArraySpec& stack, const std::vector<StoredArray>& frames);

}  // namespace lockstep::io
