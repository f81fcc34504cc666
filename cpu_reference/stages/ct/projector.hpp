#pragma once

#include "core/stages/ct/geometry.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// Joseph's projector and its transpose, which walk each ray in the same way.
template <class T>
struct Projector {
  ct::ProjectionGeometry rig;
  const Monitor& monitor;

  [[nodiscard]] Vector<T> apply(const Vector<T>& volume) const;
  [[nodiscard]] Vector<T> adjoint(const Vector<T>& scan) const;
};

ct::ProjectionGeometry projection_geometry(const HostTask& task, const ArraySpec& scan,
                                           const ArraySpec& volume);

/// The first input, with 0 for what is not finite.
template <class T>
Vector<T> finite_input(const HostTask& task) {
  Vector<T> values = load<T>(task.input());
  std::ranges::transform(values, values.begin(), finite_or_zero<T>);
  return values;
}

/// A position's cell, and how far into it that lies. The fraction is rounded as a coordinate within
/// a tile is, which the verdict's envelope relies on (docs/verdict.md).
template <class T>
std::pair<Index, T> cell_of(Wide<T> position) {
  constexpr Index before = 16;
  const auto cell = static_cast<Index>(position + before) - before;
  return {cell, static_cast<T>(position - static_cast<Wide<T>>(cell - before)) - before};
}

}  // namespace lockstep::cpu
