#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Converts `count` elements to a float or complex type.
void convert(const void* in, DType from, void* out, DType to, Index count);

/// The architecture (90 for sm_90) of the code that the current device runs, and of the PTX that
/// it was compiled from. Fails if this build has no code for the device.
cudaError_t kernel_architecture(int& binary, int& ptx);

}  // namespace lockstep::gpu
