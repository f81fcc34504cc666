#pragma once

#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu::operators {

/// Zeroes the elements for which `kept` is 0. It has `lines.outer` times `lines.inner` entries,
/// each of which holds for a whole line, such as one sample of all coils.
template <class E>
LinearOperator<E> mask(std::vector<std::uint8_t> kept, primitives::AxisLines lines) {
  const Index size = lines.outer * lines.length * lines.inner;
  const bool keeps_all = std::ranges::count(kept, 0) == 0;
  const auto apply = [=, flags = shared(std::move(kept))](Operand<E> x) {
    Vector<E> values = x.take();
    if (keeps_all) return values;
    parallel_ranges(size, vector_grain, {}, [&](Range run) {
      for (Index row = run.from / lines.inner; row * lines.inner < run.to; ++row) {
        const std::uint8_t* own = &(*flags)[row / lines.length * lines.inner];
        const Index first = row * lines.inner;
        for (Index i = std::max(first, run.from); i < std::min(first + lines.inner, run.to); ++i) {
          if (own[i - first] == 0) values[i] = {};
        }
      }
    });
    return values;
  };
  return {size, size, apply, apply};
}

}  // namespace lockstep::cpu::operators
