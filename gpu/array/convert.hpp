#pragma once

#include "core/array/half.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Converts `count` elements to a float or complex type.
void convert(const void* in, DType from, void* out, DType to, Index count);

/// These convert float32 to a 16-bit float, rounding to the nearest, and back.
void narrow(const float* in, void* out, Half to, Index count);
void widen(const void* in, Half from, float* out, Index count);

}  // namespace lockstep::gpu
