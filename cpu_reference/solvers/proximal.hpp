// The proximal maps of the penalties that several solvers use.

#pragma once

#include <array>
#include <span>
#include <utility>

#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/operators/wavelet.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

/// The denoised image that belongs to a dual field p: image - weight D'p, where D is the gradient.
template <class E, class S>
Vector<E> tv_primal(std::span<const S> image, std::span<const S> field, const Volumes& shape,
                    Real<E> weight) {
  Vector<E> smooth = zeros<E>(shape.size());
  operators::each_run(shape, [&](const operators::VoxelRun& run) {
    E* out = &smooth[run.first];
    operators::gradient_adjoint_in(run, shape, field, out);
    for (Index x = 0; x < run.size; ++x) out[x] = image[run.first + x] - weight * out[x];
  });
  return smooth;
}

template <class E>
Vector<E> tv_primal(const Vector<E>& image, const Vector<E>& field, const Volumes& shape,
                    Real<E> weight) {
  return tv_primal<E, E>(std::span(image), std::span(field), shape, weight);
}

/// One projected gradient step on the dual of TV denoising (Beck and Teboulle, IEEE Trans. Image
/// Process. 18, 2419, 2009). It calls `put` with each offset in the field and its new value, which
/// may overwrite the old one. The gradient is taken run by run, to spare a second field.
template <class E, class S, class Put>
void tv_dual_step(std::span<const S> image, std::span<const S> field, const Volumes& shape,
                  Real<E> weight, Put put) {
  using operators::VoxelRun;
  if (weight == 0) return each(std::ssize(field), [&](Index i) { put(i, E{field[i]}); });
  const Vector<E> smooth = tv_primal<E>(image, field, shape, weight);
  operators::each_run(shape, [&](const VoxelRun& run) {
    const Real<E> divisor = 4 * static_cast<Real<E>>(shape.dimensions) * weight;
    const Index size = run.size;
    const E* own = &smooth[run.first];
    std::array<std::array<E, VoxelRun::most>, 3> moved;
    std::array<Wide<Real<E>>, VoxelRun::most> squares;
    std::array<Real<E>, VoxelRun::most> lengths;
    std::fill_n(squares.begin(), size, 0);
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const S* part = &field[axis * shape.size() + run.first];
      const Index stride = run.axes[axis].stride;
      const Index inner = run.count_with_next(axis);
      for (Index x = 0; x < inner; ++x)
        moved[axis][x] = part[x] + (own[x + stride] - own[x]) / divisor;
      for (Index x = inner; x < size; ++x) moved[axis][x] = part[x] + E{};
      for (Index x = 0; x < size; ++x) squares[x] += squared(moved[axis][x]);
    }
    // These are two loops, as one would branch on each voxel.
    for (Index x = 0; x < size; ++x) lengths[x] = static_cast<Real<E>>(std::sqrt(squares[x]));
    for (Index x = 0; x < size; ++x) lengths[x] = lengths[x] <= 1 ? 1 : lengths[x];
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const Index first = axis * shape.size() + run.first;
      for (Index x = 0; x < size; ++x) put(first + x, moved[axis][x] / lengths[x]);
    }
  });
}

template <class E>
Vector<E> tv_dual_step(const Vector<E>& image, Vector<E> field, const Volumes& shape,
                       Real<E> weight) {
  tv_dual_step<E, E>(image, field, shape, weight,
                     [out = field.data()](Index i, E value) { out[i] = value; });
  return field;
}

/// The proximal map of `weight` times the total variation, by some steps of FISTA on its dual.
template <class E>
Vector<E> tv_proximal(const Vector<E>& image, const Volumes& shape, Real<E> weight, Index steps) {
  Vector<E> dual(shape.dimensions * image.size());
  Vector<E> extrapolated = dual;
  for (Index k = 1; k <= steps; ++k) {
    const Vector<E> previous =
        std::exchange(dual, tv_dual_step(image, std::move(extrapolated), shape, weight));
    extrapolated = fista_extrapolation(dual, previous, k);
  }
  return tv_primal(image, dual, shape, weight);
}

/// Soft-thresholds the details of the undecimated Haar transform, in those levels.
template <class E>
Vector<E> wavelet_proximal(Vector<E> image, const Volumes& shape, Real<E> threshold, Range levels) {
  if (levels.size() == 0 || threshold == 0) return image;
  const int count = 1 << shape.dimensions;
  const LinearOperator<E> haar = operators::haar_level<E>(shape, static_cast<int>(levels.from));
  threshold *= std::sqrt(1 / static_cast<Real<E>>(count));
  Vector<E> cells = haar.forward(image);
  each(shape.size(), [&](Index i) { image[i] = cells[count * i]; });
  image = wavelet_proximal(std::move(image), shape, threshold, {levels.from + 1, levels.to});
  each(shape.size(), [&](Index i) {
    E* cell = &cells[count * i];
    cell[0] = image[i];
    for (int k = 1; k < count; ++k) cell[k] = shrink(cell[k], threshold);
  });
  image = Vector<E>();
  return haar.adjoint(std::move(cells));
}

}  // namespace lockstep::cpu
