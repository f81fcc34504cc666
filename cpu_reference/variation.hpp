#pragma once

#include "cpu_reference/places.hpp"
#include "cpu_reference/vectors.hpp"

// Total variation. D takes forward differences; a field holds its x, y and z parts in turn.
namespace lockstep::cpu {

template <class E>
std::array<E, 3> differences(const Vector<E>& image, const Volumes& shape, Index i,
                             const Place& at) {
  std::array<E, 3> slope{};
  const auto axes = axes_at(shape, at);
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    if (axes[axis].position + 1 < axes[axis].length)
      slope[axis] = image[i + axes[axis].stride] - image[i];
  }
  return slope;
}

/// D'field
template <class E>
Vector<E> inflow(const Vector<E>& field, const Volumes& shape) {
  Vector<E> image(shape.size());
  each_place(shape, {}, [&](Index i, const Place& at) {
    const auto axes = axes_at(shape, at);
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const E* part = &field[axis * shape.size() + i];
      if (axes[axis].position > 0) image[i] += part[-axes[axis].stride];
      if (axes[axis].position + 1 < axes[axis].length) image[i] -= *part;
    }
  });
  return image;
}

/// The next dual field of tv_denoise.
template <class E>
Vector<E> ascend(const Vector<E>& image, Vector<E> field, const Volumes& shape, Real<E> weight) {
  if (weight == 0) return field;
  const Vector<E> smooth = add(image, -weight, inflow(field, shape));
  const Real<E> divisor = 4 * static_cast<Real<E>>(shape.dimensions) * weight;
  each_place(shape, {}, [&](Index i, const Place& at) {
    std::array<E, 3> moved = differences(smooth, shape, i, at);
    Wide<Real<E>> squares = 0;
    for (int axis = 0; axis < shape.dimensions; ++axis)
      squares += squared(moved[axis] = field[axis * shape.size() + i] + moved[axis] / divisor);
    const auto length = static_cast<Real<E>>(squares <= 1 ? 1 : std::sqrt(squares));
    for (int axis = 0; axis < shape.dimensions; ++axis)
      field[axis * shape.size() + i] = moved[axis] / length;
  });
  return field;
}

}  // namespace lockstep::cpu
