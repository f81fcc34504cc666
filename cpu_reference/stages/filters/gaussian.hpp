#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// exp(-n^2 / (2 sigma^2)) for |n| <= radius, scaled to sum to 1.
template <class T>
std::vector<T> gaussian_taps(double sigma, Index radius) {
  const auto bell = [sigma](Index n) {
    const Wide<T> t = static_cast<Wide<T>>(n) / sigma;
    return std::exp(-t * t / 2);
  };
  Wide<T> sum = 0;
  for (Index n = -radius; n <= radius; ++n) sum += bell(n);
  std::vector<T> taps(2 * radius + 1);
  for (Index n = -radius; n <= radius; ++n) taps[n + radius] = static_cast<T>(bell(n) / sum);
  return taps;
}

}  // namespace lockstep::cpu
