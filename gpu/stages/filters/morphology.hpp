#pragma once

#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Writes the input's erosion, dilation, opening or closing, as the parameter `op` names them.
void apply_morphology(Task& task, const std::string& op);

}  // namespace lockstep::gpu
