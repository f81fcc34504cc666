// CGLS (Hestenes and Stiefel, 1952) minimises ||A x - b||^2 + penalty ||x||^2. Its state lies in
// the ports that linalg::conjugate_gradients declares.

#pragma once

#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// What the gradient's norm is measured against, for the residual that stops the solver.
enum class CglsResidual {
  first_gradient,  ///< ||A'b||
  lsqr,            ///< ||A|| ||r||, with linalg::exact_fit ||A'b|| in case r goes to 0.
};

/// Writes the state for x = 0.
template <class E>
void start_cgls(HostTask& task, const LinearOperator<E>& a, const Vector<E>& b,
                CglsResidual measure) {
  const Vector<E> gradient = a.adjoint(b);
  store(task, "solution", Vector<E>(gradient.size()));
  store(task, "remainder", b);
  store(task, "gradient", gradient);
  store(task, "direction", gradient);
  const auto size = std::sqrt(squared_norm(gradient));
  const bool lsqr = measure == CglsResidual::lsqr;
  store_number(task, "scale", lsqr ? linalg::exact_fit * size : size);
  store_number(task, "gain", lsqr ? ratio(std::sqrt(squared_norm(a.forward(gradient))), size) : 0);
}

/// The operator for CGLS on the normal equations, whose right-hand side is A'b. Its `forward` is
/// A'A, and its `adjoint` is the identity.
template <class E>
LinearOperator<E> normal_equations(const LinearOperator<E>& a) {
  return {a.domain, a.domain, [=](Operand<E> x) { return a.adjoint(a.forward(std::move(x))); },
          [](Operand<E> x) { return x.take(); }};
}

/// Takes one step. The port "remainder" holds the residual r = b - A x. With `normal`, the operator
/// is from normal_equations, and that port holds A'r.
template <class E>
void step_cgls(HostTask& task, const LinearOperator<E>& a, Wide<Real<E>> penalty,
               bool normal = false) {
  using W = Wide<Real<E>>;
  const Vector<E> direction = load<E>(task, "direction");
  const Vector<E> before = load<E>(task, "gradient");
  const Vector<E> image = a.forward(direction);
  const auto along_direction = [&](const Vector<E>& other) {
    return sum_of(std::ssize(other), [&](Index i) {
      return W{std::real(direction[i])} * std::real(other[i]) +
             W{std::imag(direction[i])} * std::imag(other[i]);
    });
  };
  const W curvature = normal ? along_direction(image) : squared_norm(image);
  const auto step_size = static_cast<Real<E>>(
      ratio(along_direction(before), curvature + penalty * squared_norm(direction)));
  const Vector<E> solution = add(load<E>(task, "solution"), step_size, direction);
  const Vector<E> residual = add(load<E>(task, "remainder"), -step_size, image);
  const Vector<E> gradient = add(a.adjoint(residual), static_cast<Real<E>>(-penalty), solution);
  const W squares = squared_norm(gradient);
  store(task, "solution", solution);
  store(task, "remainder", residual);
  store(task, "gradient", gradient);
  store(task, "direction",
        add(gradient, static_cast<Real<E>>(ratio(squares, squared_norm(before))), direction));
  store_number(
      task, "residual",
      ratio<W>(std::sqrt(squares),
               number(task, "scale") + number(task, "gain") * std::sqrt(squared_norm(residual))));
}

}  // namespace lockstep::cpu
