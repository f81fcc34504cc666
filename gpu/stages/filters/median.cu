// Values are compared as integer keys. For 3 x 3 and 5 x 5 in float32, a thread walks down a column
// and sorts each row of the window once; two neighbouring windows share the merge of their common
// rows. Memory bounds the first and integer min and max the second.
//
// For other squares, a block holds a 128 x 16 tile and its halo in shared memory. Windows up to
// 7 x 7 are selected in registers.

#include "gpu/base/order.cuh"
#include "gpu/stages/filters/median.hpp"
#include "gpu/stages/filters/network.cuh"
#include "gpu/stages/filters/padded.cuh"

namespace lockstep::gpu {
namespace {

constexpr int tile_width = 128;
constexpr int tile_height = 16;

template <class K>
__device__ void order(K& low, K& high) {
  const K least = min(low, high);
  high = max(low, high);
  low = least;
}

/// Forgetful selection: of half the values plus two, neither the least nor the greatest can be
/// the median, so both are dropped and the next value is taken in.
template <int Size, class K>
__device__ K select_in_registers(const K* window, int pitch) {
  constexpr int count = Size * Size;
  constexpr int kept = count / 2 + 2;
  K held[kept];
#pragma unroll
  for (int i = 0; i < kept; ++i) held[i] = window[i / Size * pitch + i % Size];
#pragma unroll
  for (int low = 0; low <= kept - 3; ++low) {
    const int n = kept - low;
#pragma unroll
    for (int i = 0; i < kept / 2; ++i) {
      if (i < n / 2) order(held[low + i], held[kept - 1 - i]);
    }
#pragma unroll
    for (int i = 1; i < (kept + 1) / 2; ++i) {
      if (i >= (n + 1) / 2) continue;
      order(held[low], held[low + i]);
      order(held[kept - 1 - i], held[kept - 1]);
    }
    const int next = kept + low;
    if (next < count) held[kept - 1] = window[next / Size * pitch + next % Size];
  }
  return held[kept - 2];
}

/// Selection for any size builds the median bit by bit, as the greatest key with at most half below
/// it.
template <class K, class Row>
__device__ K select_by_bits(int rows, int size, Row row) {
  K middle = 0;
  for (K bit = K{1} << (8 * sizeof(K) - 1); bit != 0; bit >>= 1) {
    int below = 0;
    for (int y = 0; y < rows; ++y) {
      const auto key = row(y);
      for (int x = 0; x < size; ++x) below += key(x) < (middle | bit);
    }
    if (below <= rows * size / 2) middle |= bit;
  }
  return middle;
}

template <class T>
__device__ T chosen(T value, T middle, const Replace& replace) {
  const auto threshold = static_cast<T>(replace.threshold);
  const bool replaced = replace.all || (replace.bright && value - middle >= threshold) ||
                        (replace.dark && middle - value >= threshold);
  return replaced ? middle : value;
}

constexpr int walked_rows = 16;

template <int Size>
__global__ void __launch_bounds__(tile_width)
    walking_median_kernel(const float* __restrict__ in, float* __restrict__ out, Images images,
                          Replace replace) {
  constexpr int reach = Size / 2;
  constexpr int lines = walked_rows + 2 * reach;
  const auto across = static_cast<unsigned>(divide_up(images.width, tile_width));
  const auto down = static_cast<unsigned>(divide_up(images.height, walked_rows));
  const Index left = Index{blockIdx.x % across} * tile_width;
  const Index top = Index{blockIdx.x / across % down} * walked_rows;
  const Index image = blockIdx.x / across / down * images.height * images.width;
  const Index x = left + threadIdx.x;

  // Each value is loaded once, and the block's neighbours see it in shared memory.
  __shared__ unsigned keys[lines][tile_width + 2 * reach];
  const Index source = fold(x - reach, images.width, images.border);
  if (source >= 0 && top >= reach && top + walked_rows + reach <= images.height) {
    const float* column = in + image + (top - reach) * images.width + source;
#pragma unroll
    for (int j = 0; j < lines; ++j) keys[j][threadIdx.x] = to_key(column[j * images.width]);
  } else {
    for (int j = 0; j < lines; ++j) {
      const Index y = fold(top + j - reach, images.height, images.border);
      keys[j][threadIdx.x] =
          to_key((y | source) < 0 ? 0.0F : in[image + y * images.width + source]);
    }
  }
  if (threadIdx.x < lines * 2 * reach) {
    const int j = threadIdx.x / (2 * reach);
    const int i = tile_width + threadIdx.x % (2 * reach);
    const Index y = fold(top + j - reach, images.height, images.border);
    const Index far = fold(left + i - reach, images.width, images.border);
    keys[j][i] = to_key((y | far) < 0 ? 0.0F : in[image + y * images.width + far]);
  }
  __syncthreads();
  if (x >= images.width) return;

  KeyRun<unsigned, Size> rows[lines];
#pragma unroll
  for (int j = 0; j < lines; ++j) {
#pragma unroll
    for (int i = 0; i < Size; ++i) rows[j].at[i] = keys[j][threadIdx.x + i];
    rows[j] = sorted(rows[j]);
  }
  float* target = out + image + top * images.width + x;
  const auto height = static_cast<int>(min(Index{walked_rows}, images.height - top));
#pragma unroll
  for (int j = 0; j < walked_rows; j += 2) {
    KeyRun<unsigned, Size*(Size - 1)> common;
    if constexpr (Size == 3) {
      common = merged(rows[j + 1], rows[j + 2]);
    } else {
      common = merged(merged(rows[j + 1], rows[j + 2]), merged(rows[j + 3], rows[j + 4]));
    }
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      float value = from_key(merged(common, rows[j + k * Size]).at[Size * Size / 2]);
      if (!replace.all)
        value = chosen(from_key(keys[j + k + reach][threadIdx.x + reach]), value, replace);
      if (j + k < height) target[(j + k) * images.width] = value;
    }
  }
}

template <class T>
void cube_medians(const T* in, T* out, Images images, int size, Replace replace,
                  const LaunchProgress& progress) {
  const Padded<T> padded(in, images, size / 2);
  const Neighbourhood<T> near(padded);
  if (size == 3) {
    return each_voxel("taking medians", images, [=] __device__(Index i, const Voxel& at) {
      const T* own = near.around(at);
      KeyRun<Key<T>, 27> window;
#pragma unroll
      for (int k = 0; k < 27; ++k)
        window.at[k] = to_key(own[near.step(k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1)]);
      out[i] = chosen(*own, from_key(sorted(window).at[13]), replace);
    });
  }
  each_voxel(
      "taking medians", images,
      [=] __device__(Index i, const Voxel& at) {
        const T* own = near.around(at);
        const auto row = [&](int y) {
          return [line = own + near.step(y / size - size / 2, y % size - size / 2, -(size / 2))](
                     int x) { return to_key(line[x]); };
        };
        out[i] = chosen(*own, from_key(select_by_bits<Key<T>>(size * size, size, row)), replace);
      },
      progress);
}

/// Size 0 takes the window's size at run time.
template <class T, int Size>
__global__ void __launch_bounds__(block_threads)
    median_kernel(const T* __restrict__ in, T* __restrict__ out, Images images, int any_size,
                  Replace replace) {
  extern __shared__ unsigned long long shared[];
  auto* keys = reinterpret_cast<Key<T>*>(shared);
  const int size = Size > 0 ? Size : any_size;
  const int pitch = tile_width + size - 1;

  const auto across = static_cast<unsigned>((images.width + tile_width - 1) / tile_width);
  const auto down = static_cast<unsigned>((images.height + tile_height - 1) / tile_height);
  const Index left = Index{blockIdx.x % across} * tile_width;
  const Index top = Index{blockIdx.x / across % down} * tile_height;
  const Index image = blockIdx.x / across / down * images.height * images.width;
  const int width = static_cast<int>(min(Index{tile_width}, images.width - left));
  const int height = static_cast<int>(min(Index{tile_height}, images.height - top));

  for (int j = threadIdx.x / warp_lanes; j < height + size - 1; j += block_threads / warp_lanes) {
    const Index y = fold(top + j - size / 2, images.height, images.border);
    const T* line = in + image + y * images.width;
    const Index first = left - size / 2;
    if (y >= 0 && first >= 0 && first + pitch <= images.width) {
#pragma unroll 5
      for (int i = threadIdx.x % warp_lanes; i < pitch; i += warp_lanes) {
        keys[j * pitch + i] = to_key(line[first + i]);
      }
      continue;
    }
    for (int i = threadIdx.x % warp_lanes; i < width + size - 1; i += warp_lanes) {
      const Index x = fold(first + i, images.width, images.border);
      keys[j * pitch + i] = to_key(y < 0 || x < 0 ? T{0} : line[x]);
    }
  }
  __syncthreads();

  const int i = threadIdx.x % tile_width;
  if (i >= width) return;
  for (int j = threadIdx.x / tile_width; j < height; j += block_threads / tile_width) {
    const Key<T>* window = keys + j * pitch + i;
    T middle;
    if constexpr (Size > 0) {
      middle = from_key(select_in_registers<Size>(window, pitch));
    } else {
      middle = from_key(select_by_bits<Key<T>>(
          size, size, [=](int y) { return [=](int x) { return window[y * pitch + x]; }; }));
    }
    const T value = from_key(window[size / 2 * (pitch + 1)]);
    out[image + (top + j) * images.width + left + i] = chosen(value, middle, replace);
  }
}

}  // namespace

template <class T>
void median_filter(const T* in, T* out, Images images, int size, Replace replace,
                   const LaunchProgress& progress) {
  if (images.dimensions == 3) return cube_medians(in, out, images, size, replace, progress);
  auto kernel = size == 7 ? median_kernel<T, 7> : median_kernel<T, 0>;
  if constexpr (std::is_same_v<T, float>) {
    const Index strips =
        images.count * divide_up(images.height, walked_rows) * divide_up(images.width, tile_width);
    if (size <= 5)
      return launch({"taking medians", strips, tile_width},
                    size == 3 ? walking_median_kernel<3> : walking_median_kernel<5>, in, out,
                    images, replace);
  } else if (size <= 5) {
    kernel = size == 3 ? median_kernel<T, 3> : median_kernel<T, 5>;
  }
  const Index tiles =
      images.count * divide_up(images.height, tile_height) * divide_up(images.width, tile_width);
  launch({"taking medians", tiles, block_threads,
          sizeof(T) * (tile_width + size - 1) * (tile_height + size - 1)},
         kernel, in, out, images, size, replace);
}

template void median_filter(const float*, float*, Images, int, Replace, const LaunchProgress&);
template void median_filter(const double*, double*, Images, int, Replace, const LaunchProgress&);

}  // namespace lockstep::gpu
