#pragma once

#include "gpu/operators/projector.hpp"

namespace lockstep::gpu {

void backproject_fdk(const DeviceGeometry& geometry, const float* scan, float* volume,
                     Tally* not_finite, const LaunchProgress& progress);

}  // namespace lockstep::gpu
