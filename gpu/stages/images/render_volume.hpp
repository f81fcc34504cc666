#pragma once

#include "core/stages/images/view_rays.hpp"

namespace lockstep::gpu {

void draw_maximum(const float* volume, const images::ViewRays& rays, float low, float* picture);

/// `high` must be above `low`.
void draw_shaded(const float* volume, const images::ViewRays& rays, float low, float high,
                 float* picture);

}  // namespace lockstep::gpu
