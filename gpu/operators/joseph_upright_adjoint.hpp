#pragma once

#include "gpu/operators/projector.hpp"

namespace lockstep::gpu {

/// A block's voxels: so many planes, of sheets that are so wide and deep.
constexpr int sheet_planes = 16;
constexpr int sheet_width = 16;
constexpr int sheet_depth = 64;

/// The adjoint of project_volume, for a geometry that has a `sheet_window`.
void backproject_upright(const DeviceGeometry& geometry, const float* scan, float* volume,
                         const LaunchProgress& progress);

}  // namespace lockstep::gpu
