#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "gpu/base/progress.hpp"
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
  // The kernel's own shared memory counts towards the 48 KB that need no asking.
  if (shape.shared_bytes > 32 * 1024) {
    // Every thread asks for the most, so that none lowers the limit under another's launch.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), shape.label);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(most_shared_bytes() - attributes.sharedSizeBytes)),
          shape.label);
  }
  kernel<<<static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes, stream()>>>(
      arguments...);
  check(cudaGetLastError(), shape.label);
}

/// Launches a kernel whose last parameter is its first block, in parts of well under a second.
/// `updates` is a block's work.
template <class Kernel, class... Arguments>
void launch_in_parts(const Launch& whole, Index updates, const LaunchProgress& progress,
                     Kernel kernel, Arguments... arguments) {
  const Index step = std::max<Index>(2048, (Index{1} << 35) / updates);
  for (Index first = 0; first < whole.blocks; first += step) {
    if (first > 0 && progress.report) progress.report(first, whole.blocks);
    launch({whole.label, std::min(step, whole.blocks - first), whole.threads, whole.shared_bytes},
           kernel, arguments..., first);
  }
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

/// The same value, with its origin hidden from the compiler. An address that is added to it then
/// takes one instruction, where the compiler would work out the whole sum again.
template <class T>
__device__ const T* opaque(const T* pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

__device__ inline unsigned opaque(unsigned value) {
  asm("" : "+r"(value));
  return value;
}

/// N values that load and store as one.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T at[N];
};

}  // namespace lockstep::gpu
