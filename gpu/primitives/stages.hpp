#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> primitive_stages();

}  // namespace lockstep::gpu
