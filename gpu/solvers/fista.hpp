#pragma once

#include <functional>

#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// The weight of the extrapolation after step k, from 1 on (Chambolle and Dossal 2015).
constexpr double fista_momentum(Index k) {
  return static_cast<double>(k - 1) / static_cast<double>(k + 2);
}

/// One unknown x of FISTA, with its penalty g.
struct FistaTerm {
  const float* solution;
  const float* extrapolated;
  float* next_solution;
  float* next_extrapolated;
  std::function<void(float* x)> proximal;  ///< The proximal map of step_size g, in place.
};

/// Step k of FISTA (Beck and Teboulle 2009), which minimises ||A sum(x) - b||^2 / 2 + sum(g(x))
/// over one or more terms. Returns the residual A sum(x) - b at the extrapolated point.
DeviceBuffer<float> fista_step(const LinearOperator<float>& a, const float* b, double step_size,
                               Index k, const std::vector<FistaTerm>& terms);

}  // namespace lockstep::gpu
