#pragma once

#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

void cast_elements(RealArray in, void* out, DType to, double step, double offset);

}  // namespace lockstep::gpu
