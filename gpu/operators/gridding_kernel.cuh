#pragma once

#include "core/stages/ct/projection_geometry.hpp"

// What CT's Fourier method and the NUFFT share in going between a grid and samples off it.
namespace lockstep::gpu {

constexpr int kernel_taps = 7;

/// In float this is good to two units in the last place, as exp is, at a tenth of a division's
/// cost.
__device__ inline float reciprocal(float value) { return __fdividef(1, value); }
__device__ inline double reciprocal(double value) { return 1 / value; }

template <class T>
__device__ T gridding_kernel(T t) {
  constexpr auto beta = static_cast<T>(ct::gridding_beta);
  const T square =
      fmin(T{1}, t * t * static_cast<T>(1 / (ct::gridding_reach * ct::gridding_reach)));
  const T root = (1 - square) * rsqrt(fmax(1 - square, static_cast<T>(1e-30)));
  // The exponent is beta (root - 1), written so that nothing cancels.
  return exp(-beta * square * reciprocal(1 + root)) - exp(-beta);
}

/// A grid's sample for one of `size` pixels, whose middle lies at 0, and the reverse.
__device__ inline int sample_of(int pixel, int size, int length) {
  return pixel - size / 2 + (pixel < size / 2 ? length : 0);
}
__device__ inline int pixel_of(int sample, int size, int length) {
  return sample + size / 2 - (sample + size / 2 >= length ? length : 0);
}

}  // namespace lockstep::gpu
