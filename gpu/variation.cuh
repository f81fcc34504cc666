#pragma once

#include "gpu/each.cuh"

namespace lockstep::gpu {

/// The forward difference along an axis; 0 at the far edge.
template <class E>
__device__ E slope_at(const E* image, const Volumes& shape, Index i, const Place& at, int axis) {
  const AxisView view = axis_at(shape, at, axis);
  return view.position + 1 < view.length ? image[i + view.stride] - image[i] : E{};
}

/// Its adjoint, summed over the axes.
template <class E>
__device__ E inflow_at(const E* field, const Volumes& shape, Index i, const Place& at) {
  E sum{};
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const AxisView view = axis_at(shape, at, axis);
    const E* part = field + axis * shape.size() + i;
    sum += (view.position > 0 ? part[-view.stride] : E{}) -
           (view.position + 1 < view.length ? *part : E{});
  }
  return sum;
}

}  // namespace lockstep::gpu
