#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

constexpr int warp_lanes = 32;
constexpr int block_threads = 256;

/// Grids are one-dimensional, because only that dimension takes more than 65,535 blocks.
struct Launch {
  const char* label;
  Index blocks;
  int threads = block_threads;
  std::size_t shared_bytes = 0;
};

/// A launch with a thread for each of `count` items.
inline Launch for_each(const char* label, Index count) {
  return {label, divide_up(count, block_threads)};
}

template <class... Parameters>
void launch(const Launch& shape, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  if (shape.blocks > std::numeric_limits<int>::max()) {
    check(cudaErrorInvalidConfiguration, shape.label);
  }
  if (shape.shared_bytes > 48 * 1024) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shape.shared_bytes)),
          shape.label);
  }
  kernel<<<static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes, stream()>>>(
      arguments...);
  check(cudaGetLastError(), shape.label);
}

__device__ inline Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ inline void add_to(Tally* tally, int count) {
  if (count != 0) atomicAdd(tally, static_cast<Tally>(count));
}

__device__ inline float zero_unless_finite(float value) { return isfinite(value) ? value : 0; }

/// The value if it is finite; otherwise `instead`, and one more in `count`.
__device__ inline float finite_or(float value, float instead, int& count) {
  if (isfinite(value)) return value;
  ++count;
  return instead;
}

/// The sum over a full warp, in a fixed order, in every lane.
__device__ inline double warp_sum(double value) {
  for (int step = warp_lanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

/// N values that load and store as one.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T at[N];
};

}  // namespace lockstep::gpu
