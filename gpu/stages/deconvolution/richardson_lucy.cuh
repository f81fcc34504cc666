#pragma once

#include "gpu/stages/deconvolution/richardson_lucy.hpp"

namespace lockstep::gpu {

/// The greater of the two. NaN stays, so that it shows in the residual.
template <class T>
__device__ T at_least(T value, T least) {
  return value < least ? least : value;
}

template <class T>
__device__ T corrected(T correction, T from, T seen, const Floors& floors) {
  const auto least = static_cast<T>(floors.weight);
  return at_least(from * (correction + at_least(least - seen, T{0})) / at_least(seen, least), T{0});
}

}  // namespace lockstep::gpu
