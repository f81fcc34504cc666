// The proximal maps of the penalties that several solvers use.

#pragma once

#include <array>
#include <utility>

#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/operators/wavelet.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

/// The denoised image that belongs to a dual field p: image - weight D'p, where D is the gradient.
template <class E>
Vector<E> tv_primal(const Vector<E>& image, const Vector<E>& field, const Volumes& shape,
                    Real<E> weight) {
  return add(image, -weight, operators::gradient<E>(shape).adjoint(field));
}

/// One projected gradient step on the dual of TV denoising (Beck and Teboulle, IEEE Trans. Image
/// Process. 18, 2419, 2009). The gradient is taken voxel by voxel, to spare a second field.
template <class E>
Vector<E> tv_dual_step(const Vector<E>& image, Vector<E> field, const Volumes& shape,
                       Real<E> weight) {
  if (weight == 0) return field;
  const Vector<E> smooth = tv_primal(image, field, shape, weight);
  const Real<E> divisor = 4 * static_cast<Real<E>>(shape.dimensions) * weight;
  each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
    std::array<E, 3> moved = operators::forward_differences(smooth, shape, i, at);
    Wide<Real<E>> squares = 0;
    for (int axis = 0; axis < shape.dimensions; ++axis)
      squares += squared(moved[axis] = field[axis * shape.size() + i] + moved[axis] / divisor);
    const auto length = static_cast<Real<E>>(squares <= 1 ? 1 : std::sqrt(squares));
    for (int axis = 0; axis < shape.dimensions; ++axis)
      field[axis * shape.size() + i] = moved[axis] / length;
  });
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
