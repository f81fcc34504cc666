// CUB counts float32 values in up to 256 bins, which is all that it keeps in shared memory, with
// 32-bit counts. The kernel here takes the other cases. Memory bounds both.

#include <algorithm>

#include <cub/device/device_histogram.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "gpu/base/each.cuh"
#include "gpu/stages/primitives/histogram.hpp"

namespace lockstep::gpu {
namespace {

/// CUB would find a value's bin with another rounding than the stage's, so it is given the value's
/// position among the bins, or -1. Rounding that towards 0 keeps its whole part.
struct BinPosition {
  Bins bins;
  float last = static_cast<float>(bins.count - 1);

  __device__ float operator()(double value) const {
    if (!(value >= bins.low && value <= bins.high)) return -1;
    return fminf(__double2float_rz((value - bins.low) * bins.scale), last);
  }
};

constexpr Index cub_bins = 256;
constexpr Index cub_values = Index{1} << 30;

void count_with_cub(const float* in, int size, Bins bins, Tally* counts) {
  const DeviceBuffer<unsigned> narrow(bins.count);
  std::size_t bytes = 0;
  const auto run = [&](void* scratch) {
    check(
        cub::DeviceHistogram::HistogramEven(
            scratch, bytes, thrust::make_transform_iterator(in, BinPosition{bins}), narrow.data(),
            static_cast<int>(bins.count) + 1, 0.0F, static_cast<float>(bins.count), size, stream()),
        "counting");
  };
  run(nullptr);
  run(DeviceBuffer<std::byte>(static_cast<Index>(bytes)).data());
  tabulate("widening counts", counts, bins.count,
           [found = narrow.data()] __device__(Index i) { return Tally{found[i]}; });
}

constexpr Index shared_bins = 8192;
constexpr Index values_per_block = 1 << 15;

/// A block counts in shared memory first, if the bins fit there.
template <class T>
__global__ void histogram_kernel(const T* __restrict__ in, Index size, Bins bins, Tally* counts) {
  extern __shared__ unsigned local[];
  const Index kept = bins.count <= shared_bins ? bins.count : 0;
  for (Index bin = threadIdx.x; bin < kept; bin += block_threads) local[bin] = 0;
  __syncthreads();
  const Index first = blockIdx.x * values_per_block;
  for (Index i = first + threadIdx.x; i < min(size, first + values_per_block); i += block_threads) {
    const auto value = static_cast<double>(in[i]);
    if (!(value >= bins.low && value <= bins.high)) continue;
    const Index bin = min(static_cast<Index>((value - bins.low) * bins.scale), bins.count - 1);
    if (kept > 0) {
      atomicAdd(&local[bin], 1);
    } else {
      add_to(&counts[bin], 1);
    }
  }
  __syncthreads();
  for (Index bin = threadIdx.x; bin < kept; bin += block_threads) add_to(&counts[bin], local[bin]);
}

}  // namespace

void count_values(const void* in, DType type, Index size, Bins bins, Tally* counts) {
  if (type == DType::float32 && bins.count <= cub_bins && size <= cub_values)
    return count_with_cub(static_cast<const float*>(in), static_cast<int>(size), bins, counts);
  clear(counts, bins.count * Index{sizeof(Tally)});
  const Launch shape{"counting", divide_up(size, values_per_block), block_threads,
                     std::min(bins.count, shared_bins) * sizeof(unsigned)};
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    launch(shape, histogram_kernel<T>, static_cast<const T*>(in), size, bins, counts);
  });
}

}  // namespace lockstep::gpu
