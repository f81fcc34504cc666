#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> deconvolution_stages();

}  // namespace lockstep::gpu
