#pragma once

#include "core/stages/linalg/stages.hpp"
#include "cpu_reference/vectors.hpp"

// Conjugate gradients on any operator, which has apply(x) and adjoint(y).
namespace lockstep::cpu {

/// With `strict`, the residual is that of the stage cgls.
template <class E, class Operator>
void start_cgls(HostTask& task, const Operator& matrix, const Vector<E>& rhs, bool strict) {
  const Vector<E> gradient = matrix.adjoint(rhs);
  store(task, "solution", Vector<E>(gradient.size()));
  store(task, "remainder", rhs);
  store(task, "gradient", gradient);
  store(task, "direction", gradient);
  const auto size = std::sqrt(squared_norm(gradient));
  store_number(task, "scale", strict ? linalg::exact_fit * size : size);
  store_number(task, "gain",
               strict ? ratio(std::sqrt(squared_norm(matrix.apply(gradient))), size) : 0);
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
  store_number(
      task, "residual",
      ratio<W>(std::sqrt(squares),
               number(task, "scale") + number(task, "gain") * std::sqrt(squared_norm(remainder))));
}

}  // namespace lockstep::cpu
