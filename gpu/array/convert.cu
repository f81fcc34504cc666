#include "gpu/array/convert.hpp"
#include "gpu/base/launch.cuh"

namespace lockstep::gpu {
namespace {

constexpr int per_thread = 8;

/// With `widen`, each value becomes a complex number.
template <class From, class To>
__global__ void convert_kernel(const From* __restrict__ in, To* __restrict__ out, Index count,
                               bool widen) {
  const Index first = Index{blockIdx.x} * block_threads * per_thread + threadIdx.x;
  From values[per_thread] = {};
  for (int i = 0; i < per_thread; ++i) {
    if (first + i * block_threads < count) values[i] = in[first + i * block_threads];
  }
  for (int i = 0; i < per_thread; ++i) {
    const Index at = first + i * block_threads;
    if (at >= count) return;
    if (widen) {
      reinterpret_cast<Pack<To, 2>*>(out)[at] = {static_cast<To>(values[i]), 0};
    } else {
      out[at] = static_cast<To>(values[i]);
    }
  }
}

template <class To>
void convert_to(const void* in, DType from, void* out, Index count, bool widen) {
  with_type(from, [&](auto zero) {
    using From = decltype(zero);
    launch(for_each("converting", divide_up(count, per_thread)), convert_kernel<From, To>,
           static_cast<const From*>(in), static_cast<To*>(out), count, widen);
  });
}

}  // namespace

void convert(const void* in, DType from, void* out, DType to, Index count) {
  (part_of(to) == DType::float32 ? convert_to<float>
                                 : convert_to<double>)(in, from, out,
                                                       is_complex(from) ? 2 * count : count,
                                                       is_complex(to) && !is_complex(from));
}

}  // namespace lockstep::gpu
