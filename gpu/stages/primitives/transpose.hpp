#pragma once

#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Axis i of the output is axis order[i] of the input, if that has the axes of `seen`.
void transpose_input(Task& task, const ArraySpec& seen, const std::vector<int>& order);

}  // namespace lockstep::gpu
