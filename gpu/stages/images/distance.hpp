#pragma once

#include <array>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/base/progress.hpp"

namespace lockstep::gpu {

void measure_distances(RealArray mask, Volumes shape, std::array<double, 3> sizes, float* out,
                       const LaunchProgress& progress);

}  // namespace lockstep::gpu
