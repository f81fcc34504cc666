#pragma once

#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "cpu_reference/vectors.hpp"

// The kernel with which CT's Fourier method and the NUFFT go between a grid and samples off it.
namespace lockstep::cpu::operators {

constexpr int gridding_taps = 7;

template <class R>
R gridding_kernel(R t) {
  constexpr auto beta = static_cast<R>(ct::gridding_beta);
  const R inside = 1 - t * t / static_cast<R>(ct::gridding_reach * ct::gridding_reach);
  return inside > 0 ? std::exp(beta * (std::sqrt(inside) - 1)) - std::exp(-beta) : 0;
}

/// The reciprocal of the kernel's transform at each of `size` pixels, for a grid of that length.
template <class T>
Vector<T> gridding_gains(Index size, Index length) {
  using W = Wide<T>;
  constexpr int steps = 32;  // In each cell.
  const Vector<W> values =
      tabulate(4 * steps, [](Index i) { return gridding_kernel(static_cast<W>(i) / steps); });
  return tabulate(size, [&](Index i) {
    const Index pixel = i - size / 2;
    W sum = values[0];
    for (Index k = 1; k < std::ssize(values); ++k)
      sum += 2 * values[k] *
             std::cos(2 * std::numbers::pi_v<W> * static_cast<W>(k * pixel) /
                      static_cast<W>(steps * length));
    return static_cast<T>(steps / sum);
  });
}

}  // namespace lockstep::cpu::operators
