#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> primitive_stages();

/// Axis i of the output is axis order[i] of the input.
void transpose_input(Task& task, const std::vector<int>& order);

}  // namespace lockstep::gpu
