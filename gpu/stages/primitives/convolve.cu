// A thread takes one pixel, and reads its window through the cache.

#include "gpu/base/order.cuh"
#include "gpu/stages/primitives/convolve.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
__global__ void convolve_kernel(const T* __restrict__ in, const T* __restrict__ weights,
                                T* __restrict__ out, ConvolutionShape shape, Index first,
                                Index count) {
  if (thread_index() >= count) return;
  const Index pixel = first + thread_index();
  const Index x = pixel % shape.width;
  const Index y = pixel / shape.width % shape.height;
  const T* image = in + pixel - y * shape.width - x;
  T sum = 0;
  for (Index j = 0; j < shape.window_height; ++j) {
    const Index row =
        fold(y + shape.sign * (j - shape.window_height / 2), shape.height, shape.border);
    T row_sum = 0;
    for (Index i = 0; i < shape.window_width; ++i) {
      const Index column =
          fold(x + shape.sign * (i - shape.window_width / 2), shape.width, shape.border);
      row_sum += weights[j * shape.window_width + i] *
                 (row < 0 || column < 0 ? 0 : image[row * shape.width + column]);
    }
    sum += row_sum;
  }
  out[pixel] = sum;
}

}  // namespace

template <class T>
void convolve_pixels(const T* in, const T* weights, T* out, ConvolutionShape shape, Index first,
                     Index count) {
  launch(for_each("convolving", count), convolve_kernel<T>, in, weights, out, shape, first, count);
}

template void convolve_pixels(const float*, const float*, float*, ConvolutionShape, Index, Index);
template void convolve_pixels(const double*, const double*, double*, ConvolutionShape, Index,
                              Index);

}  // namespace lockstep::gpu
