#include <cuda_bf16.h>
#include <cuda_fp16.h>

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

template <class From, class To>
__global__ void half_kernel(const From* in, To* out, Index count) {
  const Index i = thread_index();
  if (i < count) out[i] = static_cast<To>(in[i]);
}

template <class From, class To>
void convert_halves(const void* in, void* out, Index count) {
  launch(for_each("converting", count), half_kernel<From, To>, static_cast<const From*>(in),
         static_cast<To*>(out), count);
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

void narrow(const float* in, void* out, Half to, Index count) {
  (to == Half::float16 ? convert_halves<float, __half>
                       : convert_halves<float, __nv_bfloat16>)(in, out, count);
}

void widen(const void* in, Half from, float* out, Index count) {
  (from == Half::float16 ? convert_halves<__half, float>
                         : convert_halves<__nv_bfloat16, float>)(in, out, count);
}

}  // namespace lockstep::gpu
