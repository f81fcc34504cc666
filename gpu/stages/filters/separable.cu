// In the plain kernels, a pixel reads its neighbours through the cache.
//
// The tiled blur does both passes on 256 columns by 32 rows, less a halo. A thread first filters a
// column in registers; through shared memory it then takes a run of one row. Memory bounds it.

#include <array>

#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/filters/separable.hpp"

namespace lockstep::gpu {
namespace {

constexpr int blur_rows = 32;
constexpr int widest_tiled = 16;

struct HalfWeights {
  float at[widest_tiled + 1];
  int radius;
};

/// Taps beyond the radius are skipped, as a weight of 0 would spread NaN.
template <int Reach, int Count>
__device__ void convolve_run(const float (&in)[Count + 2 * Reach], float (&out)[Count],
                             const HalfWeights& weights) {
#pragma unroll
  for (int i = 0; i < Count; ++i) out[i] = __fmul_rn(weights.at[0], in[i + Reach]);
#pragma unroll
  for (int n = 1; n <= Reach; ++n) {
    if (n > weights.radius) break;
#pragma unroll
    for (int i = 0; i < Count; ++i) out[i] = fmaf(weights.at[n], in[i + Reach - n], out[i]);
#pragma unroll
    for (int i = 0; i < Count; ++i) out[i] = fmaf(weights.at[n], in[i + Reach + n], out[i]);
  }
}

template <int Reach>
__global__ void __launch_bounds__(block_threads)
    tiled_blur_kernel(ChosenInput<float> input, float* __restrict__ out, Images images,
                      HalfWeights weights) {
  const float* in = input.get();
  constexpr int width = block_threads - 2 * Reach;
  constexpr int run = width / (block_threads / blur_rows);
  __shared__ float tile[blur_rows][block_threads + 1];
  const auto across = static_cast<unsigned>(divide_up(images.width, width));
  const auto down = static_cast<unsigned>(divide_up(images.height, blur_rows));
  const Index left = Index{blockIdx.x % across} * width;
  const Index top = Index{blockIdx.x / across % down} * blur_rows;
  const Index image = blockIdx.x / across / down * images.height * images.width;

  float column[blur_rows + 2 * Reach] = {};
  const Index x = fold(left + threadIdx.x - Reach, images.width, images.border);
  if (x >= 0 && top >= Reach && top + blur_rows + Reach <= images.height) {
    const float* source = in + image + (top - Reach) * images.width + x;
#pragma unroll
    for (int j = 0; j < blur_rows + 2 * Reach; ++j) column[j] = __ldg(source + j * images.width);
  } else if (x >= 0) {
#pragma unroll
    for (int j = 0; j < blur_rows + 2 * Reach; ++j) {
      const Index y = fold(top + j - Reach, images.height, images.border);
      if (y >= 0) column[j] = __ldg(in + image + y * images.width + x);
    }
  }
  float sums[blur_rows];
  convolve_run<Reach>(column, sums, weights);
#pragma unroll
  for (int j = 0; j < blur_rows; ++j) tile[j][threadIdx.x] = sums[j];
  __syncthreads();

  float* own = &tile[threadIdx.x % blur_rows][threadIdx.x / blur_rows * run];
  float line[run + 2 * Reach];
#pragma unroll
  for (int i = 0; i < run + 2 * Reach; ++i) line[i] = own[i];
  float results[run];
  convolve_run<Reach>(line, results, weights);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < run; ++i) own[i] = results[i];
  __syncthreads();

  if (threadIdx.x >= width || left + threadIdx.x >= images.width) return;
  float* target = out + image + top * images.width + left + threadIdx.x;
  const auto rows = static_cast<int>(min(Index{blur_rows}, images.height - top));
#pragma unroll 8
  for (int j = 0; j < rows; ++j) target[j * images.width] = tile[j][threadIdx.x];
}

/// A thread filters a run of one pixel's slices in registers. `lines` has slices for its rows.
template <int Reach>
__global__ void __launch_bounds__(block_threads)
    blur_slices_kernel(ChosenInput<float> input, float* __restrict__ out, Images lines,
                       HalfWeights weights) {
  const Index runs = divide_up(lines.height, blur_rows);
  const Index run = thread_index() / lines.width;
  if (run >= lines.count * runs) return;
  const Index top = run % runs * blur_rows;
  const Index first = run / runs * lines.height * lines.width + thread_index() % lines.width;
  const auto count = static_cast<int>(min(Index{blur_rows}, lines.height - top));
  const float* in = input.get() + first;
  float column[blur_rows + 2 * Reach] = {};
#pragma unroll
  for (int j = 0; j < blur_rows + 2 * Reach; ++j) {
    const Index z = top + j - Reach;
    if (j >= Reach - weights.radius && j < Reach + count + weights.radius && z >= 0 &&
        z < lines.height)
      column[j] = __ldg(in + z * lines.width);
  }
  if (top < weights.radius || top + count + weights.radius > lines.height) {
#pragma unroll
    for (int j = 0; j < blur_rows + 2 * Reach; ++j) {
      const Index z = top + j - Reach;
      if (j < Reach - weights.radius || j >= Reach + count + weights.radius ||
          (z >= 0 && z < lines.height))
        continue;
      const Index source = fold_outside(z, lines.height, lines.border);
      if (source >= 0) column[j] = __ldg(in + source * lines.width);
    }
  }
  float sums[blur_rows];
  convolve_run<Reach>(column, sums, weights);
#pragma unroll
  for (int j = 0; j < blur_rows; ++j) {
    if (j < count) out[first + (top + j) * lines.width] = sums[j];
  }
}

HalfWeights in_registers(const std::vector<double>& half) {
  HalfWeights weights{{}, static_cast<int>(half.size()) - 1};
  std::copy(half.begin(), half.end(), weights.at);
  return weights;
}

/// Calls `take` with each offset and its value, in order.
template <class T, class Take>
__device__ void along_axis(const T* own, AxisPosition view, int radius, filters::Border border,
                           Take take) {
  if (view.position >= radius && view.position + radius < view.length) {
#pragma unroll 4
    for (int n = -radius; n <= radius; ++n) take(n, own[n * view.stride]);
    return;
  }
  for (int n = -radius; n <= radius; ++n) {
    const Index source = fold(view.position + n, view.length, border);
    take(n, source < 0 ? T{0} : own[(source - view.position) * view.stride]);
  }
}

}  // namespace

template <class T>
void Separable<T>::convolve(const T* in, T* out, Images images, const std::vector<double>& half,
                            int axis) {
  const DeviceBuffer<T> weights(std::vector<T>(half.begin(), half.end()));
  const int radius = static_cast<int>(half.size()) - 1;
  each_voxel("filtering", images, [=, taps = weights.data()] __device__(Index i, const Voxel& at) {
    const AxisPosition view = axis_at(images, at, axis);
    const auto value = [&](int n) {
      const Index source = fold(view.position + n, view.length, images.border);
      return source < 0 ? T{0} : in[i + (source - view.position) * view.stride];
    };
    // The order is that of convolve_run, so a slab has the same bits by either kernel.
    T sum = taps[0] * in[i];
    if (view.position >= radius && view.position + radius < view.length) {
#pragma unroll 4
      for (int n = 1; n <= radius; ++n)
        sum = fma(taps[n], in[i + n * view.stride], fma(taps[n], in[i - n * view.stride], sum));
    } else {
      for (int n = 1; n <= radius; ++n) sum = fma(taps[n], value(n), fma(taps[n], value(-n), sum));
    }
    out[i] = sum;
  });
}

template <class T>
void Separable<T>::convolve_images(ChosenInput<T> in, T* out, Images images,
                                   const std::vector<double>& half) {
  if constexpr (std::is_same_v<T, float>) {
    if (const int radius = static_cast<int>(half.size()) - 1;
        radius <= widest_tiled &&
        std::min<Index>(images.width, block_threads) * std::min<Index>(images.height, blur_rows) >=
            512) {
      const int reach = radius <= 4 ? 4 : radius <= 8 ? 8 : widest_tiled;
      const Index tiles = images.count * images.depth * divide_up(images.height, blur_rows) *
                          divide_up(images.width, block_threads - 2 * reach);
      return launch({"blurring", tiles},
                    reach == 4   ? tiled_blur_kernel<4>
                    : reach == 8 ? tiled_blur_kernel<8>
                                 : tiled_blur_kernel<widest_tiled>,
                    in, out, images, in_registers(half));
    }
  }
  const DeviceBuffer<T> between(images.size());
  convolve(settle(in, images.size()), between.data(), images, half, 1);
  convolve(between.data(), out, images, half, 0);
}

template <class T>
void Separable<T>::convolve_slices(ChosenInput<T> in, T* out, Images images,
                                   const std::vector<double>& half) {
  if constexpr (std::is_same_v<T, float>) {
    if (half.size() <= 9) {
      const Images lines{{images.count, 1, images.depth, images.height * images.width},
                         images.border};
      return launch(
          for_each("blurring", lines.count * divide_up(lines.height, blur_rows) * lines.width),
          half.size() <= 5 ? blur_slices_kernel<4> : blur_slices_kernel<8>, in, out, lines,
          in_registers(half));
    }
  }
  convolve(settle(in, images.size()), out, images, half, 2);
}

template <class T>
void Separable<T>::extreme(const T* in, T* out, Images images, int radius, bool greatest,
                           int axis) {
  const Key<T> flip = greatest ? ~Key<T>{0} : 0;
  // A window that reaches past both ends of the axis gains no values by reaching further.
  radius = static_cast<int>(
      std::min<Index>(radius, std::array{images.width, images.height, images.depth}.at(axis)));
  each_voxel("taking extremes", images, [=] __device__(Index i, const Voxel& at) {
    Key<T> least = ~Key<T>{0};
    along_axis(in + i, axis_at(images, at, axis), radius, images.border,
               [&](int, T value) { least = min(least, to_key(value) ^ flip); });
    out[i] = from_key(least ^ flip);
  });
}

template struct Separable<float>;
template struct Separable<double>;

}  // namespace lockstep::gpu
