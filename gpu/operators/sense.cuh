#pragma once

#include "gpu/operators/sense.hpp"

namespace lockstep::gpu {

/// Whether any coil has a sample other than 0 at a position of k-space.
__device__ inline bool was_measured(const Complex64* first, Index coils, Index voxels) {
  for (Index coil = 0; coil < coils; ++coil) {
    if (first[coil * voxels].re != 0 || first[coil * voxels].im != 0) return true;
  }
  return false;
}

}  // namespace lockstep::gpu
