#pragma once

#include <algorithm>
#include <bit>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/vectors.hpp"
#include "gpu/base/launch.cuh"
#include "gpu/base/progress.hpp"

// Kernels made from a function of one element. A thread takes four, and where it stores their
// results itself it does so last, so that their loads overlap.
namespace lockstep::gpu {

constexpr int each_per_thread = 4;

/// A position in a stack of volumes.
struct Voxel {
  Index volume;
  int z;
  int y;
  int x;
};

__device__ inline Index offset_of(const Volumes& shape, const Voxel& at) {
  return ((at.volume * shape.depth + at.z) * shape.height + at.y) * shape.width + at.x;
}

__device__ inline bool is_within(const Volumes& shape, const Voxel& at) {
  return at.z < shape.depth && at.y < shape.height && at.x < shape.width;
}

/// A voxel's position along one axis. Axis 0 is x, 1 is y and 2 is z.
struct AxisPosition {
  int position;
  int length;
  Index stride;
};

__device__ inline AxisPosition axis_at(const Volumes& shape, const Voxel& at, int axis) {
  if (axis == 0) return {at.x, static_cast<int>(shape.width), 1};
  if (axis == 1) return {at.y, static_cast<int>(shape.height), shape.width};
  return {at.z, static_cast<int>(shape.depth), shape.width * shape.height};
}

__device__ inline bool is_on_border(const Volumes& shape, const Voxel& at) {
  for (int axis = 0; axis < (shape.depth > 1 ? 3 : 2); ++axis) {
    const AxisPosition view = axis_at(shape, at, axis);
    if (view.position == 0 || view.position == view.length - 1) return true;
  }
  return false;
}

/// The squared frequency, in cycles a sample, of a voxel of a spectrum.
__device__ inline double squared_frequency(const Volumes& shape, const Voxel& at) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const AxisPosition view = axis_at(shape, at, axis);
    sum +=
        power(min(view.position, view.length - view.position) / static_cast<double>(view.length));
  }
  return sum;
}

template <class T, class Make>
__global__ void tabulate_kernel(T* out, Index count, Make make) {
  const Index first = Index{blockIdx.x} * block_threads * each_per_thread + threadIdx.x;
  T values[each_per_thread];
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k)
    values[k] = make(min(first + k * block_threads, count - 1));
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    if (first + k * block_threads < count) out[first + k * block_threads] = values[k];
  }
}

template <class Body>
__global__ void each_kernel(Index count, Body body) {
  if (thread_index() < count) body(thread_index());
}

/// out[i] = make(i), which may read out[i] but not write.
template <class T, class Make>
void tabulate(const char* label, T* out, Index count, Make make) {
  launch(for_each(label, divide_up(count, each_per_thread)), tabulate_kernel<T, Make>, out, count,
         make);
}

template <class T, class Make>
__global__ void tabulate_segments_kernel(T* out, unsigned blocks, Index length, Make make) {
  const unsigned segment = blockIdx.x / blocks;
  const Index first = Index{blockIdx.x % blocks} * blockDim.x * each_per_thread + threadIdx.x;
  const auto element = make(Index{segment});
  T values[each_per_thread];
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k)
    values[k] = element(min(first + k * blockDim.x, length - 1));
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    if (first + k * blockDim.x < length) out[segment * length + first + k * blockDim.x] = values[k];
  }
}

/// The same for runs of `length`, where make(segment) gives the function of a place in that run.
template <class T, class Make>
void tabulate_segments(const char* label, T* out, Index segments, Index length, Make make) {
  const Index blocks = divide_up(length, block_threads * each_per_thread);
  const auto threads =
      static_cast<int>(std::min<Index>(divide_up(length, each_per_thread), block_threads));
  launch({label, segments * blocks, threads}, tabulate_segments_kernel<T, Make>, out,
         static_cast<unsigned>(blocks), length, make);
}

template <class Body>
void each(const char* label, Index count, Body body) {
  launch(for_each(label, count), each_kernel<Body>, count, body);
}

/// Divides numbers below 2^31 by a multiplication and a shift (Granlund and Montgomery 1994).
struct Divisor {
  explicit Divisor(Index divisor)
      : value(static_cast<unsigned>(std::max<Index>(divisor, 1))),
        shift(std::bit_width(value - 1)),
        factor(static_cast<unsigned>((((std::uint64_t{1} << shift) - value) << 32) / value + 1)) {}

  /// Returns the remainder, and leaves the quotient.
  __device__ int take_from(unsigned& number) const {
    const unsigned whole = number;
    number = (__umulhi(whole, factor) + whole) >> shift;
    return static_cast<int>(whole - number * value);
  }

  unsigned value;
  int shift;
  unsigned factor;
};

/// A thread takes four rows of one column, and a block 64 x 16 pixels of one image. Where that
/// would leave most threads idle, as on a line or on tiny images, they are `packed` one after
/// another.
struct Tiling {
  static constexpr int width = 64;
  static constexpr int height = block_threads / width * each_per_thread;

  explicit Tiling(const Volumes& whole)
      : shape(whole),
        across(divide_up(shape.width, width)),
        down(divide_up(shape.height, height)),
        slices(shape.depth) {
    const Index runs = divide_up(shape.height, each_per_thread);
    packed = 2 * shape.width * runs <= Index{across.value} * down.value * block_threads &&
             shape.count * shape.depth * shape.width * runs < Index{1} << 30;
    if (!packed) return;
    across = Divisor(shape.width);
    down = Divisor(runs);
  }

  [[nodiscard]] Index blocks() const {
    return divide_up(shape.count * shape.depth * across.value * down.value,
                     packed ? block_threads : 1);
  }

  /// It may lie outside the shape.
  [[nodiscard]] __device__ Voxel first_voxel() const {
    const unsigned block = first_block + blockIdx.x;
    unsigned unit = packed ? block * block_threads + threadIdx.x : block;
    const int x = across.take_from(unit);
    const int y = down.take_from(unit);
    const int z = slices.take_from(unit);
    if (packed)
      return {unit, unit < shape.count ? z : static_cast<int>(shape.depth), y * each_per_thread, x};
    return {unit, z, y * height + static_cast<int>(threadIdx.x / width) * each_per_thread,
            x * width + static_cast<int>(threadIdx.x % width)};
  }

  Volumes shape;
  Divisor across;
  Divisor down;
  Divisor slices;
  unsigned first_block = 0;
  bool packed;
};

/// Volumes cut into strips of `rows` pixels of one column, or of one in every `stride`. Neighbours
/// along x are numbered in turn, so no shape leaves threads idle.
struct Strips {
  Volumes shape;
  int rows;
  int stride = 1;
  Index across = divide_up(shape.width, stride);
  Index down = divide_up(shape.height, rows);

  [[nodiscard]] constexpr Index count() const { return shape.count * shape.depth * down * across; }

  [[nodiscard]] __device__ Voxel top_of(Index strip) const {
    const Index line = strip / across;
    const Index image = line / down;
    const Index volume = image / shape.depth;
    return {volume, static_cast<int>(image - volume * shape.depth),
            static_cast<int>(line - image * down) * rows,
            static_cast<int>(strip - line * across) * stride};
  }
};

template <class T, class Make>
__global__ void tabulate_voxels_kernel(T* out, Tiling tiling, Make make) {
  const Volumes& shape = tiling.shape;
  const Voxel top = tiling.first_voxel();
  if (!is_within(shape, top)) return;
  const Index first = offset_of(shape, top);
  const int last = min(each_per_thread, static_cast<int>(shape.height) - top.y) - 1;
  T values[each_per_thread];
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k)
    values[k] = make(first + min(k, last) * shape.width,
                     Voxel{top.volume, top.z, top.y + min(k, last), top.x});
#pragma unroll
  for (int k = 0; k < each_per_thread; ++k) {
    if (k <= last) out[first + k * shape.width] = values[k];
  }
}

template <class Body>
__device__ void visit_voxels(const Tiling& tiling, Body body) {
  Voxel at = tiling.first_voxel();
#pragma unroll 1
  for (int k = 0; k < each_per_thread && is_within(tiling.shape, at); ++k, ++at.y)
    body(offset_of(tiling.shape, at), at);
}

template <class Body>
__global__ void each_voxel_kernel(Tiling tiling, Body body) {
  visit_voxels(tiling, body);
}

/// out[i] = make(i, its voxel), for cheap functions.
template <class T, class Make>
void tabulate_voxels(const char* label, T* out, const Volumes& shape, Make make) {
  const Tiling tiling{shape};
  launch({label, tiling.blocks()}, tabulate_voxels_kernel<T, Make>, out, tiling, make);
}

template <class Body>
void each_voxel(const char* label, const Volumes& shape, Body body,
                const LaunchProgress& progress = {}) {
  Tiling tiling{shape};
  const Index step = std::max<Index>(1024, (Index{1} << 30) / progress.work);
  for (Index first = 0; first < tiling.blocks(); first += step) {
    if (first > 0 && progress.report) progress.report(first, tiling.blocks());
    tiling.first_block = static_cast<unsigned>(first);
    launch({label, std::min(step, tiling.blocks() - first)}, each_voxel_kernel<Body>, tiling, body);
  }
}

__device__ inline Totals operator+(Totals a, Totals b) {
  return {a.first + b.first, a.second + b.second};
}

/// Sums the threads' totals in a fixed order, and writes them to the block's element of `out`.
__device__ inline void store_totals(Totals own, Totals* out) {
  __shared__ double warps[2][block_threads / warp_lanes];
  for (int step = warp_lanes / 2; step > 0; step /= 2)
    own =
        own + Totals{__shfl_xor_sync(~0U, own.first, step), __shfl_xor_sync(~0U, own.second, step)};
  if (threadIdx.x % warp_lanes == 0) {
    warps[0][threadIdx.x / warp_lanes] = own.first;
    warps[1][threadIdx.x / warp_lanes] = own.second;
  }
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < blockDim.x / warp_lanes; ++warp)
    own = own + Totals{warps[0][warp], warps[1][warp]};
  out[blockIdx.x] = own;
}

constexpr int terms_per_thread = 32;

template <class Term>
__global__ void sum_kernel(Totals* out, unsigned blocks, Index length, Term term) {
  const Index start = blockIdx.x / blocks * length;
  const Index first = Index{blockIdx.x % blocks} * block_threads * terms_per_thread + threadIdx.x;
  Totals own;
  constexpr int together = 8;
#pragma unroll 1
  for (Index from = first; from < min(length, first + terms_per_thread * block_threads);
       from += together * block_threads) {
#pragma unroll
    for (int k = 0; k < together; ++k) {
      const Totals one = term(start + min(from + k * block_threads, length - 1));
      if (from + k * block_threads < length) own = own + one;
    }
  }
  store_totals(own, out);
}

/// The sums of term(i), which may not write, over each of `segments` runs of `length`.
template <class Term>
DeviceBuffer<Totals> sum_segments(const char* label, Index segments, Index length, Term term) {
  const Index blocks = divide_up(length, block_threads * terms_per_thread);
  const DeviceBuffer<Totals> partials(segments * blocks);
  launch({label, segments * blocks}, sum_kernel<Term>, partials.data(),
         static_cast<unsigned>(blocks), length, term);
  return sum_partials(partials, segments, blocks);
}

template <class Term>
Totals total_of(const char* label, Index count, Term term) {
  return sum_segments(label, 1, count, term).front();
}

template <class Term>
__global__ void sum_voxels_kernel(Totals* out, Tiling tiling, Term term) {
  Totals own;
  visit_voxels(tiling, [&](Index i, const Voxel& at) { own = own + term(i, at); });
  store_totals(own, out);
}

/// The sum of term(i, its voxel), which may write.
template <class Term>
DeviceBuffer<Totals> sum_voxels(const char* label, const Volumes& shape, Term term) {
  const Tiling tiling{shape};
  const DeviceBuffer<Totals> partials(tiling.blocks());
  launch({label, tiling.blocks()}, sum_voxels_kernel<Term>, partials.data(), tiling, term);
  return sum_partials(partials, 1, tiling.blocks());
}

/// Moves a real or complex value towards 0, and no further.
template <class E>
__device__ E soft_thresholded(E value, double amount) {
  const double size = sqrt(power(value));
  return size <= amount ? E{} : value * static_cast<Part<E>>(1 - amount / size);
}

}  // namespace lockstep::gpu
