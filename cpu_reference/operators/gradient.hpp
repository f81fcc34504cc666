#pragma once

#include <algorithm>
#include <array>
#include <span>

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

/// Neighbouring voxels of one row, which are worked on side by side.
struct VoxelRun {
  static constexpr Index most = 256;

  Index number;  ///< Its place among the array's runs.
  Index first;   ///< The offset of its first voxel.
  Index size;
  std::array<AxisView, 3> axes;  ///< Where its first voxel lies.

  static Index count_in_row(const Volumes& shape) { return (shape.width + most - 1) / most; }

  /// The run's voxels from this one on have a neighbour before them along the axis.
  [[nodiscard]] Index first_with_previous(int axis) const {
    if (axes[axis].position > 0) return 0;
    return axis == 0 ? 1 : size;
  }

  /// This many of the run's voxels have a neighbour after them along the axis.
  [[nodiscard]] Index count_with_next(int axis) const {
    const Index left = axes[axis].length - 1 - axes[axis].position;
    return axis == 0 || left == 0 ? std::min(left, size) : size;
  }
};

template <class Body>
void each_run(const Volumes& shape, Body body) {
  const Index in_row = VoxelRun::count_in_row(shape);
  const Index grain = vector_grain / std::min(shape.width, VoxelRun::most);
  parallel_ranges(shape.rows() * in_row, grain, {}, [&](Range runs) {
    for (Index number = runs.from; number < runs.to; ++number) {
      VoxelIndex at = start_of_row(shape, number / in_row);
      at.x = number % in_row * VoxelRun::most;
      body(VoxelRun{number, offset_of(shape, at), std::min(VoxelRun::most, shape.width - at.x),
                    axes_at(shape, at)});
    }
  });
}

/// Writes minus the divergence of a field, at the voxels of a run.
template <class E, class S>
void gradient_adjoint_in(const VoxelRun& run, const Volumes& shape, std::span<const S> field,
                         E* out) {
  std::fill_n(out, run.size, E{});
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    const S* part = &field[axis * shape.size() + run.first];
    const Index stride = run.axes[axis].stride;
    for (Index x = run.first_with_previous(axis); x < run.size; ++x) out[x] += part[x - stride];
    for (Index x = 0, end = run.count_with_next(axis); x < end; ++x) out[x] -= part[x];
  }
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
    Vector<E> image = zeros<E>(shape.size());
    each_run(shape, [&](const VoxelRun& run) {
      gradient_adjoint_in(run, shape, std::span(y.values()), &image[run.first]);
    });
    return image;
  };
  return {shape.size(), shape.dimensions * shape.size(), forward, adjoint};
}

}  // namespace lockstep::cpu::operators
