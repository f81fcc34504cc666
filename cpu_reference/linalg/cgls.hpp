#pragma once

#include "cpu_reference/vectors.hpp"

// Conjugate gradients on any operator, which has apply(x) and adjoint(y).
namespace lockstep::cpu {

template <class E, class Operator>
void start_cgls(HostTask& task, const Operator& matrix, const Vector<E>& rhs) {
  const Vector<E> gradient = matrix.adjoint(rhs);
  store(task, "solution", Vector<E>(gradient.size()));
  store(task, "remainder", rhs);
  store(task, "gradient", gradient);
  store(task, "direction", gradient);
  store_number(task, "scale", std::sqrt(squared_norm(gradient)));
}

/// `penalty` is the weight of ||x||^2.
template <class E, class Operator>
void step_cgls(HostTask& task, const Operator& matrix, Wide<Real<E>> penalty) {
  using W = Wide<Real<E>>;
  const Vector<E> direction = load<E>(task, "direction");
  const Vector<E> before = load<E>(task, "gradient");
  const Vector<E> image = matrix.apply(direction);
  const W slope = sum_of(std::ssize(before), [&](Index i) {
    return W{std::real(direction[i])} * std::real(before[i]) +
           W{std::imag(direction[i])} * std::imag(before[i]);
  });
  const auto length =
      static_cast<Real<E>>(ratio(slope, squared_norm(image) + penalty * squared_norm(direction)));
  const Vector<E> solution = add(load<E>(task, "solution"), length, direction);
  const Vector<E> remainder = add(load<E>(task, "remainder"), -length, image);
  const Vector<E> gradient =
      add(matrix.adjoint(remainder), static_cast<Real<E>>(-penalty), solution);
  const W squares = squared_norm(gradient);
  store(task, "solution", solution);
  store(task, "remainder", remainder);
  store(task, "gradient", gradient);
  store(task, "direction",
        add(gradient, static_cast<Real<E>>(ratio(squares, squared_norm(before))), direction));
  store_number(task, "residual", ratio<W>(std::sqrt(squares), number(task, "scale")));
}

}  // namespace lockstep::cpu
