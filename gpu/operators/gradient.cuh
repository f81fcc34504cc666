#pragma once

#include "gpu/base/each.cuh"

namespace lockstep::gpu {

/// The forward difference along an axis; 0 at the far edge.
template <class E>
__device__ E difference_at(const E* image, const Volumes& shape, Index i, const Voxel& at,
                           int axis) {
  const AxisPosition view = axis_at(shape, at, axis);
  return view.position + 1 < view.length ? image[i + view.stride] - image[i] : E{};
}

/// -div of a field, which is the adjoint of the forward differences.
template <class E>
__device__ E negative_divergence_at(const E* field, const Volumes& shape, Index i,
                                    const Voxel& at) {
  E sum{};
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == shape.dimensions) break;
    const AxisPosition view = axis_at(shape, at, axis);
    const E* part = field + axis * shape.size() + i;
    sum += (view.position > 0 ? part[-view.stride] : E{}) -
           (view.position + 1 < view.length ? *part : E{});
  }
  return sum;
}

}  // namespace lockstep::gpu
