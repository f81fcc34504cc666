// A block holds a 128 x 16 tile and its halo in shared memory, as integer keys. Windows up to
// 7 x 7 are selected in registers; integer min and max bound the kernel.

#include "gpu/filters/kernels.hpp"
#include "gpu/order.cuh"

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

/// For any size: builds the median bit by bit, as the greatest key with at most half below it.
template <class K>
__device__ K select_by_bits(const K* window, int pitch, int size) {
  K middle = 0;
  for (K bit = K{1} << (8 * sizeof(K) - 1); bit != 0; bit >>= 1) {
    int below = 0;
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) below += window[y * pitch + x] < (middle | bit);
    }
    if (below <= size * size / 2) middle |= bit;
  }
  return middle;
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
  const auto threshold = static_cast<T>(replace.threshold);
  for (int j = threadIdx.x / tile_width; j < height; j += block_threads / tile_width) {
    const Key<T>* window = keys + j * pitch + i;
    T middle;
    if constexpr (Size > 0) {
      middle = from_key(select_in_registers<Size>(window, pitch));
    } else {
      middle = from_key(select_by_bits(window, pitch, size));
    }
    const T value = from_key(window[size / 2 * (pitch + 1)]);
    const bool replaced = replace.all || (replace.bright && value - middle >= threshold) ||
                          (replace.dark && middle - value >= threshold);
    out[image + (top + j) * images.width + left + i] = replaced ? middle : value;
  }
}

}  // namespace

template <class T>
void median_filter(const T* in, T* out, Images images, int size, Replace replace) {
  auto kernel = median_kernel<T, 0>;
  if (size == 3) kernel = median_kernel<T, 3>;
  if (size == 5) kernel = median_kernel<T, 5>;
  if (size == 7) kernel = median_kernel<T, 7>;
  const Index tiles =
      images.count * divide_up(images.height, tile_height) * divide_up(images.width, tile_width);
  launch({"taking medians", tiles, block_threads,
          sizeof(T) * (tile_width + size - 1) * (tile_height + size - 1)},
         kernel, in, out, images, size, replace);
}

template void median_filter(const float*, float*, Images, int, Replace);
template void median_filter(const double*, double*, Images, int, Replace);

}  // namespace lockstep::gpu
