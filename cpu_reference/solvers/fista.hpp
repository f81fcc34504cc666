// FISTA (Beck and Teboulle, SIAM J. Imaging Sci. 2, 183, 2009), with the momentum (k - 1) / (k +
// 2).

#pragma once

#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

template <class T>
T fista_momentum(Index k) {
  return static_cast<T>(k - 1) / static_cast<T>(k + 2);
}

/// The point from which step k + 1 starts, given the iterates of steps k and k - 1.
template <class E>
Vector<E> fista_extrapolation(const Vector<E>& current, const Vector<E>& previous, Index k) {
  return extrapolate(current, fista_momentum<Real<E>>(k), previous);
}

/// The ports that carry one unknown from step to step.
struct FistaPorts {
  const char* iterate;
  const char* extrapolated;
};

/// Stores a step's iterate and its extrapolation. Returns the iterate of the step before.
template <class E>
Vector<E> advance_fista(HostTask& task, FistaPorts ports, const Vector<E>& current) {
  Vector<E> previous = load<E>(task, ports.iterate);
  store(task, ports.iterate, current);
  store(task, ports.extrapolated,
        fista_extrapolation(current, previous, task.parameters().integer("iteration")));
  return previous;
}

/// An unknown x_i, with the proximal map of the step size times its penalty g_i.
template <class E>
struct FistaTerm {
  FistaPorts ports;
  std::function<Vector<E>(Vector<E>)> proximal;
};

/// What the output "residual" measures.
enum class FistaResidual {
  misfit,  ///< ||A y - b|| / ||b||, at the extrapolated point y.
  change,  ///< ||x - the x before|| / ||x||
};

/// Takes one step towards the least of ||A x - b||^2 / 2 + the sum of g_i(x_i), where x is the sum
/// of the terms' unknowns.
template <class E>
void step_fista(HostTask& task, const LinearOperator<E>& a, const Vector<E>& b, Real<E> step_size,
                const std::vector<FistaTerm<E>>& terms, FistaResidual measure) {
  const auto add_to = [](Vector<E>& sum, Vector<E> term) {
    sum = sum.empty() ? std::move(term) : add(sum, 1, term);
  };
  const auto gradient_at = [&](Vector<E> point) {
    Vector<E> residual = add(a.forward(std::move(point)), -1, b);
    if (measure == FistaResidual::misfit)
      store_number(task, "residual", std::sqrt(ratio(squared_norm(residual), squared_norm(b))));
    return a.adjoint(std::move(residual));
  };
  std::vector<Vector<E>> descended;
  {
    Vector<E> extrapolated;
    for (const FistaTerm<E>& term : terms)
      add_to(extrapolated, load<E>(task, term.ports.extrapolated));
    const Vector<E> gradient = gradient_at(std::move(extrapolated));
    for (const FistaTerm<E>& term : terms)
      descended.push_back(add(load<E>(task, term.ports.extrapolated), -step_size, gradient));
  }
  for (std::size_t i = 0; i < terms.size(); ++i)
    descended[i] = terms[i].proximal(std::move(descended[i]));
  Vector<E> current;
  Vector<E> previous;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    add_to(previous, advance_fista(task, terms[i].ports, descended[i]));
    add_to(current, std::move(descended[i]));
  }
  if (measure == FistaResidual::change)
    store_number(task, "residual", relative_distance(current, previous));
}

}  // namespace lockstep::cpu
