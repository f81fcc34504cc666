// A thread for each pixel, which reads its neighbours through the cache.

#include "gpu/filters/kernels.hpp"
#include "gpu/order.cuh"

namespace lockstep::gpu {
namespace {

template <class T>
__global__ void symmetric_kernel(const T* __restrict__ in, T* __restrict__ out, Index count,
                                 Index length, Index stride, filters::Border border,
                                 const T* __restrict__ weights, int radius) {
  const Index i = thread_index();
  if (i >= count) return;
  const Index position = i / stride % length;
  T sum = 0;
  if (position >= radius && position + radius < length) {
    for (int n = -radius; n <= radius; ++n) sum += weights[abs(n)] * in[i + n * stride];
  } else {
    for (int n = -radius; n <= radius; ++n) {
      const Index source = fold(position + n, length, border);
      if (source >= 0) sum += weights[abs(n)] * in[i + (source - position) * stride];
    }
  }
  out[i] = sum;
}

}  // namespace

template <class T>
void symmetric_filter(const T* in, T* out, Images images, const T* weights, int radius, bool down) {
  const Index count = images.count * images.height * images.width;
  launch(for_each("filtering", count), symmetric_kernel<T>, in, out, count,
         down ? images.height : images.width, down ? images.width : 1, images.border, weights,
         radius);
}

template void symmetric_filter(const float*, float*, Images, const float*, int, bool);
template void symmetric_filter(const double*, double*, Images, const double*, int, bool);

}  // namespace lockstep::gpu
