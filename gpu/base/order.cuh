#pragma once

#include "core/stages/filters/border.hpp"
#include "gpu/base/launch.cuh"

namespace lockstep::gpu {

/// Unsigned integers that compare as their floats do in IEEE 754 total order.
__device__ inline unsigned to_key(float value) {
  const unsigned bits = __float_as_uint(value);
  return bits >> 31 ? ~bits : bits | 1U << 31;
}

__device__ inline unsigned long long to_key(double value) {
  const auto bits = static_cast<unsigned long long>(__double_as_longlong(value));
  return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

__device__ inline float from_key(unsigned key) {
  return __uint_as_float(key >> 31 ? key ^ 1U << 31 : ~key);
}

__device__ inline double from_key(unsigned long long key) {
  return __longlong_as_double(static_cast<long long>(key >> 63 ? key ^ 1ULL << 63 : ~key));
}

template <class T>
using Key = std::conditional_t<std::is_same_v<T, float>, unsigned, unsigned long long>;

/// The slow path of fold. It is not inlined, as it is rare and its division is long.
__device__ __noinline__ inline Index fold_outside(Index i, Index n, filters::Border border) {
  using filters::Border;
  if (border == Border::constant) return -1;
  if (border == Border::nearest || n == 1) return i < 0 ? 0 : n - 1;
  const Index edge_repeats = border == Border::reflect ? 1 : 0;
  if (i < -n || i > 2 * n) i %= border == Border::wrap ? n : 2 * (n - 1 + edge_repeats);
  while (i < 0 || i >= n) {
    if (border == Border::wrap) {
      i += i < 0 ? n : -n;
    } else {
      i = i < 0 ? -i - edge_repeats : 2 * (n - 1) - i + edge_repeats;
    }
  }
  return i;
}

/// Brings position i into [0, n) by the border's rule; -1 if it lies in a constant border.
__device__ inline Index fold(Index i, Index n, filters::Border border) {
  return i >= 0 && i < n ? i : fold_outside(i, n, border);
}

}  // namespace lockstep::gpu
