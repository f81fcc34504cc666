#pragma once

#include "gpu/operators/projector.hpp"

namespace lockstep::gpu {

void backproject_fdk(const DeviceGeometry& geometry, const float* scan, float* volume,
                     Tally* not_finite, const LaunchProgress& progress);

/// Projects back from a curved detector, for a fan or a cone.
void backproject_fdk_arc(const DeviceGeometry& geometry, const float* scan, float* volume,
                         const LaunchProgress& progress);

}  // namespace lockstep::gpu
