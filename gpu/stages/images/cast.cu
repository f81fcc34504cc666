#include <limits>

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/cast.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
__device__ T narrowed(double value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    if (isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    value = rint(fmax(value, static_cast<double>(Limits::lowest())));
  }
  return static_cast<T>(value);
}

template <class To>
__global__ void cast_kernel(RealArray in, To* __restrict__ out, double step, double offset) {
  const Index first = Index{blockIdx.x} * block_threads * each_per_thread + threadIdx.x;
  double values[each_per_thread];
  with_type(in.type, [&](auto zero) {
#pragma unroll
    for (int k = 0; k < each_per_thread; ++k)
      values[k] = static_cast<double>(static_cast<const decltype(zero)*>(
          in.data)[min(first + k * block_threads, in.count - 1)]);
  });
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    if (first + k * block_threads < in.count)
      out[first + k * block_threads] =
          narrowed<To>(step == 1 && offset == 0 ? values[k] : (values[k] - offset) / step);
  }
}

}  // namespace

void cast_elements(RealArray in, void* out, DType to, double step, double offset) {
  if (is_integer(in.type) && is_integer(to) && size_of(in.type) + size_of(to) == 16) {
    // float64 does not hold these. Only a value whose top bit is set is beyond the other type.
    const auto* bits = static_cast<const std::int64_t*>(in.data);
    const std::int64_t limit = to == DType::int64 ? std::numeric_limits<std::int64_t>::max() : 0;
    return tabulate("converting", static_cast<std::int64_t*>(out), in.count,
                    [=, same = in.type == to] __device__(Index i) {
                      return same || bits[i] >= 0 ? bits[i] : limit;
                    });
  }
  with_type(to, [&](auto zero) {
    using To = decltype(zero);
    launch(for_each("converting", divide_up(in.count, each_per_thread)), cast_kernel<To>, in,
           static_cast<To*>(out), step, offset);
  });
}

}  // namespace lockstep::gpu
