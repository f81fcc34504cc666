#pragma once

#include <array>
#include <utility>

#include "cpu_reference/border.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu::operators {

/// The offsets of a cell's corners, which lie `step` further along each axis, around the edges.
inline std::array<Index, 8> corners_of(const Volumes& shape, Index i, const VoxelIndex& at,
                                       Index step) {
  std::array<Index, 8> corners{i};
  const auto axes = axes_at(shape, at);
  for (int axis = 0, found = 1; axis < shape.dimensions; ++axis, found *= 2) {
    const auto [position, length, stride] = axes[axis];
    const Index move = (source_index(position + step, length, Border::wrap) - position) * stride;
    for (int k = 0; k < found; ++k) corners[found + k] = corners[k] + move;
  }
  return corners;
}

/// The Hadamard transform of a cell: sums and differences along each axis. Done twice, it
/// multiplies by `count`.
template <class C>
void butterflies(C* cell, int count) {
  for (int gap = 1; gap < count; gap *= 2) {
    for (int k = 0; k < count; ++k) {
      if ((k & gap) != 0) cell[k] = std::exchange(cell[k - gap], cell[k - gap] + cell[k]) - cell[k];
    }
  }
}

/// One level of the undecimated, periodic Haar transform, from level 0 on. Each voxel gets 4 or 8
/// adjacent coefficients: the mean of a cell's corners, and then their differences. It is a tight
/// frame, so the adjoint undoes it.
template <class E>
LinearOperator<E> haar_level(const Volumes& shape, int level) {
  const int count = 1 << shape.dimensions;
  const Real<E> part = 1 / static_cast<Real<E>>(count);
  const Index step = Index{1} << level;
  const auto forward = [=](const Operand<E>& x) {
    const Vector<E>& image = x.values();
    Vector<E> cells(count * image.size());
    each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
      const std::array<Index, 8> corners = corners_of(shape, i, at, step);
      for (int k = 0; k < count; ++k) cells[count * i + k] = part * image[corners[k]];
      butterflies(&cells[count * i], count);
    });
    return cells;
  };
  const auto adjoint = [=](Operand<E> y) {
    Vector<E> cells = y.take();
    each(shape.size(), [&](Index i) { butterflies(&cells[count * i], count); });
    Vector<E> image(shape.size());
    each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
      const std::array<Index, 8> starts = corners_of(shape, i, at, -step);
      E sum{};
      for (int k = 0; k < count; ++k) sum += cells[count * starts[k] + k];
      image[i] = part * sum;
    });
    return image;
  };
  return {shape.size(), count * shape.size(), forward, adjoint};
}

}  // namespace lockstep::cpu::operators
