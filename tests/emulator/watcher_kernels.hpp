#pragma once

// The watcher's own kernels as host code, in which a block is one thread.

#include <bit>
#include <cmath>
#include <cstdint>

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers)
#define __device__
#define __global__
#define __shared__
#define __launch_bounds__(threads, blocks)

struct Place {
  unsigned x = 0;
  unsigned y = 0;
};

inline Place blockIdx;
constexpr Place threadIdx;
constexpr Place blockDim{1, 1};
constexpr Place gridDim{1, 1};

inline void __syncthreads() {}
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }

template <class T>
T __shfl_down_sync(unsigned /*lanes*/, T /*value*/, int /*step*/) {
  return 0;
}

template <class T, class U>
T atomicAdd(T* total, U value) {
  const T old = *total;
  *total += value;
  return old;
}

template <class T>
void atomicMax(T* total, T value) {
  *total = *total > value ? *total : value;
}
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)

#include "gpu/watch/kernels.cu"
