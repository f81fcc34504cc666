#pragma once

#include "gpu/each.cuh"
#include "gpu/stages/images/kernels.hpp"

namespace lockstep::gpu {

/// Every thread takes the same branch, so one kernel serves all types.
__device__ inline double value_at(const Elements& array, Index i) {
  return with_type(array.type, [&](auto zero) {
    return static_cast<double>(static_cast<const decltype(zero)*>(array.data)[i]);
  });
}

__device__ inline bool is_on_border(const Volumes& shape, const Place& at) {
  for (int axis = 0; axis < (shape.depth > 1 ? 3 : 2); ++axis) {
    const AxisView view = axis_at(shape, at, axis);
    if (view.position == 0 || view.position == view.length - 1) return true;
  }
  return false;
}

}  // namespace lockstep::gpu
