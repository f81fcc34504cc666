#pragma once

#include <array>

#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu::operators {

/// The gradient at one voxel, along x, y and z. It is 0 across the far border.
template <class E>
[[gnu::always_inline]] inline std::array<E, 3> forward_differences(const Vector<E>& image,
                                                                   const Volumes& shape, Index i,
                                                                   const VoxelIndex& at) {
  std::array<E, 3> slope{};
  const auto axes = axes_at(shape, at);
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    if (axes[axis].position + 1 < axes[axis].length)
      slope[axis] = image[i + axes[axis].stride] - image[i];
  }
  return slope;
}

/// Forward differences. The field holds its x, y and z parts in turn, and the adjoint is minus the
/// divergence.
template <class E>
LinearOperator<E> gradient(const Volumes& shape) {
  const auto forward = [=](const Operand<E>& x) {
    Vector<E> field(shape.dimensions * shape.size());
    each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
      const std::array<E, 3> slope = forward_differences(x.values(), shape, i, at);
      for (int axis = 0; axis < shape.dimensions; ++axis)
        field[axis * shape.size() + i] = slope[axis];
    });
    return field;
  };
  const auto adjoint = [=](const Operand<E>& y) {
    const Vector<E>& field = y.values();
    Vector<E> image(shape.size());
    each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
      const auto axes = axes_at(shape, at);
      for (int axis = 0; axis < shape.dimensions; ++axis) {
        const E* part = &field[axis * shape.size() + i];
        if (axes[axis].position > 0) image[i] += part[-axes[axis].stride];
        if (axes[axis].position + 1 < axes[axis].length) image[i] -= *part;
      }
    });
    return image;
  };
  return {shape.size(), shape.dimensions * shape.size(), forward, adjoint};
}

}  // namespace lockstep::cpu::operators
