// Erosion and dilation. A thread takes a run of neighbouring windows, which share their middle, as
// in the method of van Herk (1992), so a window of w pixels costs 1 + w / run reads.
//
// A box is separable. A block has 256 columns, less a halo: a thread first goes down a column, and
// then through shared memory along part of a row. Memory bounds it. A ball is a bundle of columns,
// which a thread reads from a padded copy through the cache.

#include "gpu/base/order.cuh"
#include "gpu/stages/filters/extremes.hpp"
#include "gpu/stages/filters/padded.cuh"
#include "gpu/stages/filters/separable.hpp"

namespace lockstep::gpu {
namespace {

/// Lowers least[k] to the least of key(k) to key(k + window - 1). With `InOrder` it asks for each
/// key once and in order, which takes more registers; without, the window must be at least Run - 1.
template <int Run, bool InOrder, class K, class KeyAt>
__device__ __forceinline__ void lower_by_windows(K* least, int window, KeyAt key) {
  K first[Run];
#pragma unroll
  for (int k = 0; InOrder && k < Run - 1; ++k) first[k] = key(k);
  if (InOrder && window < Run - 1) {
#pragma unroll 1
    for (int n = 0; n < window; ++n) {
      first[Run - 1] = key(n + Run - 1);
#pragma unroll
      for (int k = 0; k < Run; ++k) least[k] = min(least[k], first[k]);
#pragma unroll
      for (int k = 0; k < Run - 1; ++k) first[k] = first[k + 1];
    }
    return;
  }
  K so_far = ~K{0};
#pragma unroll 4
  for (int n = Run - 1; n < window; ++n) so_far = min(so_far, key(n));
#pragma unroll
  for (int k = Run - 1; k >= 0; --k) {
    if (k < Run - 1) so_far = min(so_far, InOrder ? first[k] : key(k));
    least[k] = min(least[k], so_far);
  }
  so_far = ~K{0};
#pragma unroll
  for (int k = 1; k < Run; ++k) {
    so_far = min(so_far, key(window - 1 + k));
    least[k] = min(least[k], so_far);
  }
}

constexpr int widest_box_radius = 64;

template <class T>
constexpr int box_rows = 128 / sizeof(T);

/// A tile's results begin on a sector of 32 bytes.
constexpr int box_columns(int radius) { return (block_threads - 2 * radius) / 8 * 8; }

/// A `Radius` of 0 stands for any.
template <class T, int Run, int Radius>
__global__ void __launch_bounds__(block_threads, 4)
    box_kernel(ChosenInput<T> input, T* __restrict__ out, Images images, int any_radius,
               Key<T> flip) {
  constexpr int rows = box_rows<T>;
  __shared__ Key<T> tile[rows][block_threads + rows + 1];
  __shared__ int source_rows[rows + 2 * widest_box_radius];
  const int radius = Radius > 0 ? Radius : any_radius;
  const int columns = box_columns(radius);
  const auto width = static_cast<int>(images.width);
  const auto across = static_cast<unsigned>(divide_up(width, columns));
  const auto down = static_cast<unsigned>(divide_up(images.height, rows));
  const Index left = Index{blockIdx.x % across} * columns;
  const Index top = Index{blockIdx.x / across % down} * rows;
  const Index image = blockIdx.x / across / down * images.height * images.width;
  const auto own = static_cast<int>(threadIdx.x);
  const auto kept = static_cast<int>(min(Index{columns}, width - left));
  if (own < rows + 2 * radius)
    source_rows[own] = static_cast<int>(fold(top + own - radius, images.height, images.border));
  __syncthreads();

  Key<T> least[rows];
  const auto take = [&](auto key) {
#pragma unroll
    for (int k = 0; k < rows; ++k) least[k] = ~Key<T>{0};
#pragma unroll
    for (int first = 0; first < rows; first += Run)
      lower_by_windows<Run, false>(least + first, 2 * radius + 1,
                                   [&](int n) { return key(first + n); });
  };
  if (own < kept + 2 * radius) {
    const Index x = fold(left + own - radius, width, images.border);
    const T* column = input.get() + image + x;
    take([&](int n) {
      const int y = source_rows[n];
      return to_key(x < 0 || y < 0 ? T{0} : __ldg(column + Index{y} * width)) ^ flip;
    });
#pragma unroll
    for (int k = 0; k < rows; ++k) tile[k][own] = least[k];
  }
  __syncthreads();
  Key<T>* line = &tile[own % rows][own / rows * rows];
  if (own / rows * rows < kept) take([&](int n) { return line[n]; });
  __syncthreads();
  if (own / rows * rows < kept) {
#pragma unroll
    for (int k = 0; k < rows; ++k) line[k] = least[k];
  }
  __syncthreads();

  if (own >= kept) return;
  T* target = out + image + top * width + left + own;
  const auto count = static_cast<int>(min(Index{rows}, images.height - top));
#pragma unroll 8
  for (int k = 0; k < count; ++k) target[Index{k} * width] = from_key(tile[k][own] ^ flip);
}

template <class T>
Key<T> flip_for(bool greatest) {
  return greatest ? ~Key<T>{0} : 0;
}

/// The extremes along y and x. A wide box is a chain of narrower ones.
template <class T>
void in_squares(const WindowExtremes<T>& how, ChosenInput<T> in, T* out) {
  const auto& [images, radius, greatest] = how;
  if (radius > widest_box_radius) {
    const DeviceBuffer<T> between(images.size());
    in_squares<T>({images, radius / 2, greatest}, in, between.data());
    return in_squares<T>({images, radius - radius / 2, greatest}, {between.data()}, out);
  }
  if (radius == 0 || images.width * std::min<Index>(images.height, box_rows<T>) < 512) {
    const DeviceBuffer<T> between(images.size());
    Separable<T>::extreme(settle(in, images.size()), between.data(), images, radius, greatest, 0);
    return Separable<T>::extreme(between.data(), out, images, radius, greatest, 1);
  }
  auto kernel = box_kernel < T, std::is_same_v<T, float> ? 8 : 4, 0 > ;
  if constexpr (std::is_same_v<T, float>) {
    if (radius == 1) kernel = box_kernel<T, 4, 1>;
    if (radius == 2) kernel = box_kernel<T, 4, 2>;
    if (radius >= 15) kernel = box_kernel<T, 32, 0>;
  }
  launch({"taking extremes", images.count * images.depth * divide_up(images.height, box_rows<T>) *
                                 divide_up(images.width, box_columns(radius))},
         kernel, in, out, images, radius, flip_for<T>(greatest));
}

constexpr int ball_run = 8;

/// `keys` is a copy of the volumes with their border, whose rows fill the last strip.
template <class T>
__global__ void __launch_bounds__(block_threads)
    ball_kernel(const Key<T>* __restrict__ keys, Volumes outer, int radius, Strips strips,
                T* __restrict__ out, Key<T> flip, Index first_block) {
  const Index own = first_block * block_threads + thread_index();
  if (own >= strips.count()) return;
  const Voxel top = strips.top_of(own);
  const auto deep = static_cast<int>(outer.along_z(radius));
  const Index pitch = outer.width;
  Key<T> least[ball_run];
#pragma unroll
  for (Key<T>& key : least) key = ~Key<T>{0};
  for (int dz = -deep; dz <= deep; ++dz) {
    const Key<T>* middle =
        keys + offset_of(outer, {top.volume, top.z + deep + dz, top.y + radius, top.x + radius});
    const int squared = radius * radius - dz * dz;
    for (int dx = 0, reach = radius; dx * dx <= squared; ++dx) {
      while (reach * reach + dx * dx > squared) --reach;
      const Key<T>* before = middle - reach * pitch - dx;
      lower_by_windows<ball_run, true>(least, 2 * reach + 1, [&](int) {
        const Key<T> key = min(__ldg(before), __ldg(before + static_cast<unsigned>(2 * dx)));
        before = opaque(before + pitch);
        return key;
      });
    }
  }
#pragma unroll
  for (int k = 0; k < ball_run; ++k) {
    if (top.y + k < strips.shape.height)
      out[offset_of(strips.shape, top) + k * strips.shape.width] = from_key(least[k] ^ flip);
  }
}

}  // namespace

template <class T>
void WindowExtremes<T>::in_box(ChosenInput<T> in, T* out) const {
  if (images.dimensions == 2) return in_squares(*this, in, out);
  const DeviceBuffer<T> slices(images.size());
  in_squares(*this, in, slices.data());
  Separable<T>::extreme(slices.data(), out, images, radius, greatest, 2);
}

template <class T>
void WindowExtremes<T>::in_ball(const T* in, T* out, const LaunchProgress& progress) const {
  const Strips strips{images, ball_run};
  const Volumes outer{images.count, images.depth + 2 * images.along_z(radius),
                      strips.down * ball_run + 2 * radius, images.width + 2 * radius,
                      images.dimensions};
  const DeviceBuffer<Key<T>> keys(outer.size());
  const Key<T> flip = flip_for<T>(greatest);
  tabulate_voxels("padding", keys.data(), outer,
                  [=, self = *this] __device__(Index, const Voxel& at) {
                    return to_key(value_with_border(in, self.images, self.radius, at)) ^ flip;
                  });
  launch_in_parts(for_each("taking extremes", strips.count()), block_threads * progress.work,
                  progress, ball_kernel<T>, keys.data(), outer, radius, strips, out, flip);
}

template struct WindowExtremes<float>;
template struct WindowExtremes<double>;

}  // namespace lockstep::gpu
