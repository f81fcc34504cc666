#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// out = -log(max(in, floor)). `out` may be `in`.
void negative_logarithm(const float* in, float* out, Index count, float floor, Tally* floored,
                        Tally* not_finite);

}  // namespace lockstep::gpu
