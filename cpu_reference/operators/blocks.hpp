// Operators that scale, stack and repeat others.

#pragma once

#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu::operators {

/// Multiplies each element by its own factor.
template <class E>
LinearOperator<E> diagonal(Numbers factors) {
  const Index size = std::ssize(factors);
  const auto apply = [size, entries = shared(std::move(factors))](Operand<E> x) {
    Vector<E> values = x.take();
    each(size, [&](Index i) { values[i] *= static_cast<Real<E>>((*entries)[i]); });
    return values;
  };
  return {size, size, apply, apply};
}

/// [A; damping I], whose least-squares solution has Tikhonov's penalty. Without damping it is A.
template <class E>
LinearOperator<E> damped(const LinearOperator<E>& a, Real<E> damping) {
  if (damping == 0) return a;
  const auto forward = [=](const Operand<E>& x) {
    Vector<E> y = a.forward(x.values());
    y.reserve(a.range + a.domain);
    for (const E& value : x.values()) y.push_back(value * damping);
    return y;
  };
  const auto adjoint = [=](const Operand<E>& y) {
    const auto lower = y.values().begin() + a.range;
    Vector<E> x = a.adjoint(Vector<E>(y.values().begin(), lower));
    for (Index j = 0; j < a.domain; ++j) x[j] += lower[j] * damping;
    return x;
  };
  return {a.domain, a.range + a.domain, forward, adjoint};
}

/// Applies A to each of `count` vectors that lie end to end.
template <class E>
LinearOperator<E> block_diagonal(const LinearOperator<E>& a, Index count) {
  const auto each_block = [count](const auto& apply, Index from, Index to) {
    return [=](const Operand<E>& x) {
      Vector<E> all;
      all.reserve(count * to);
      for (auto first = x.values().begin(); first != x.values().end(); first += from)
        std::ranges::copy(apply(Vector<E>(first, first + from)), std::back_inserter(all));
      return all;
    };
  };
  return {count * a.domain, count * a.range, each_block(a.forward, a.domain, a.range),
          each_block(a.adjoint, a.range, a.domain)};
}

}  // namespace lockstep::cpu::operators
