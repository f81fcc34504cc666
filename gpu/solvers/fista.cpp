#include "gpu/solvers/fista.hpp"

#include <span>
#include <utility>

namespace lockstep::gpu {

DeviceBuffer<float> fista_step(const LinearOperator<float>& a, const float* b, double step_size,
                               Index k, const std::vector<FistaTerm>& terms) {
  using V = Vectors<float>;
  // The last term's output is free until that term is stepped, so it holds the sum, and then the
  // gradient.
  float* gradient = terms.back().next_solution;
  const float* sum = terms.front().extrapolated;
  for (const FistaTerm& term : std::span(terms).subspan(1))
    V::axpby(gradient, a.domain, 1, std::exchange(sum, gradient), 1, term.extrapolated);
  DeviceBuffer<float> residual(a.range);
  a.forward(sum, residual.data());
  V::axpby(residual.data(), a.range, 1, residual.data(), -1, b);
  a.adjoint(residual.data(), gradient);
  for (const FistaTerm& term : terms) {
    V::axpby(term.next_solution, a.domain, 1, term.extrapolated, -step_size, gradient);
    term.proximal(term.next_solution);
    V::extrapolate(term.next_extrapolated, a.domain, term.next_solution, fista_momentum(k),
                   term.solution);
  }
  return residual;
}

}  // namespace lockstep::gpu
