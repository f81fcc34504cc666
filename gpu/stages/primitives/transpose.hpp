#pragma once

#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Axis i of the output is axis order[i] of the input.
void transpose_input(Task& task, const std::vector<int>& order);

}  // namespace lockstep::gpu
