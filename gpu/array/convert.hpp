#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Converts `count` elements to a float or complex type.
void convert(const void* in, DType from, void* out, DType to, Index count);

}  // namespace lockstep::gpu
