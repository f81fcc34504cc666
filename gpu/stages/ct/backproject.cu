// A block sums a 32 x 32 tile of up to 16 slices; a thread holds 2 x 2 pixels of each in
// registers. The scan is first repacked with four slices interleaved, and windows of 48 bins for
// 16 views at a time are copied to shared memory while the previous batch is summed.
//
// A thread's four pixels fall within 0.71 bins of their middle, so four bins serve them all: one
// float from shared memory for each update, not two. Each pixel takes three of the bins, one with
// weight zero. Which three depends only on the view's quadrant, so views come sorted by quadrant
// and the choice is made at compile time. Shared-memory bandwidth and the issue rate bound the
// kernel about equally. Every slice count sums in the same order and so gives the same bits.

#include <algorithm>

#include <cuda_pipeline.h>

#include "gpu/base/launch.cuh"
#include "gpu/stages/ct/backproject.hpp"

namespace lockstep::gpu {
namespace {

constexpr int tile = 32;
constexpr int window = 48;
constexpr int window_middle = 23;  // Threads' middles lie within 15 sqrt(2) = 21.3 of the tile's.
constexpr int loaders_per_view = block_threads / views_per_batch;

template <int Slices>
struct SharedLayout {
  static constexpr int lanes = Slices < 4 ? Slices : 4;
  static constexpr int packs = Slices / lanes;
  using Bin = Pack<float, lanes>;

  struct alignas(16) Batch {
    Bin bins[views_per_batch][packs][window];
    /// x: the tile's middle in the window. y and z: the offsets from a thread's middle of its
    /// pixels (1, 1) and (1, 0); the other two lie opposite.
    float4 views[views_per_batch];
  };
};

struct SliceGeometry {
  const ViewSlot* slots;
  int batches_through[4];
  double center;
  Index size;
  Index columns;
  Index pitch;  ///< The columns, and a window of zeros on either side.
  Index first_row;
  Index rows;
};

/// Writes packed[group][slot][pack][pitch]; a block takes one such line.
template <int Slices>
__global__ void pack_kernel(Scan scan, SliceGeometry g,
                            typename SharedLayout<Slices>::Bin* __restrict__ packed,
                            Tally* not_finite) {
  using L = SharedLayout<Slices>;
  const unsigned slots = g.batches_through[3] * views_per_batch;
  const Index view = g.slots[blockIdx.x / L::packs % slots].view;
  const Index row =
      g.first_row + blockIdx.x / L::packs / slots * Slices + blockIdx.x % L::packs * L::lanes;
  int bad = 0;
  for (Index i = threadIdx.x; i < g.pitch; i += block_threads) {
    const Index column = i - window;
    const bool seen = view >= 0 && column >= 0 && column < scan.columns;
    typename L::Bin bin;
#pragma unroll
    for (int lane = 0; lane < L::lanes; ++lane) {
      bin.at[lane] = seen && row + lane < scan.rows
                         ? scan.values[(view * scan.rows + row + lane) * scan.columns + column]
                         : 0;
    }
    for (float& value : bin.at) value = finite_or(value, 0, bad);
    packed[blockIdx.x * g.pitch + i] = bin;
  }
  add_to(not_finite, bad);
}

/// Starts the copy of one batch's windows for the tile whose middle is at (x, y).
template <int Slices>
__device__ void prefetch_batch(typename SharedLayout<Slices>::Batch& batch, int index,
                               const typename SharedLayout<Slices>::Bin* packed,
                               const SliceGeometry& g, double x, double y) {
  using L = SharedLayout<Slices>;
  const int view = threadIdx.x / loaders_per_view;
  const int loader = threadIdx.x % loaders_per_view;
  const Index slot = Index{index} * views_per_batch + view;
  const double step_x = g.slots[slot].step_x;
  const double step_y = g.slots[slot].step_y;
  const double middle = fma(x, step_x, fma(y, step_y, g.center));
  const int whole = __double2int_rd(middle);
  if (loader == 0) {
    batch.views[view] = {static_cast<float>(middle - whole + window_middle),
                         static_cast<float>((step_x + step_y) / 2),
                         static_cast<float>((step_x - step_y) / 2), 0};
  }
  // A window wholly off the detector is moved onto the padding.
  const int first = min(max(whole - window_middle, -window), static_cast<int>(g.columns));
  const auto* source = packed + slot * L::packs * g.pitch + window + first + loader;
#pragma unroll
  for (int pack = 0; pack < L::packs; ++pack) {
#pragma unroll
    for (int i = 0; i < window; i += loaders_per_view) {
      __pipeline_memcpy_async(&batch.bins[view][pack][loader + i], source + pack * g.pitch + i,
                              sizeof(typename L::Bin));
    }
  }
  __pipeline_commit();
}

/// Linear interpolation at `offset`, between -1 and 1, from the middle one of three bins.
struct Hat {
  __device__ static Hat at(float offset) {
    return {__saturatef(-offset), __saturatef(offset), 1 - fabsf(offset)};
  }

  __device__ void add(float& sum, float a, float b, float c) const {
    sum = fmaf(after, c, fmaf(middle, b, fmaf(before, a, sum)));
  }

  float before;
  float after;
  float middle;
};

/// `sums` is indexed by 2 * dy + dx. The thread's middle lies `along` times the first offset and
/// `across` times the second from the tile's.
template <int Slices, int Quadrant>
__device__ void add_batch(const typename SharedLayout<Slices>::Batch& batch, float along,
                          float across, float (&sums)[4][Slices]) {
  using L = SharedLayout<Slices>;
  constexpr int main_high = Quadrant & 1 ? 0 : 3;
  constexpr int anti_high = Quadrant & 2 ? 2 : 1;
  constexpr int unrolled = Slices > 4 ? 2 : views_per_batch;
#pragma unroll unrolled
  for (int view = 0; view < views_per_batch; ++view) {
    const float4 v = batch.views[view];
    const float u = fmaf(along, v.y, fmaf(across, v.z, v.x));
    const float floored = __fadd_rd(u, 0x1p23F);  // The low bits are now floor(u).
    const int bin = __float_as_int(floored) - __float_as_int(0x1p23F);
    const float t = u - (floored - 0x1p23F);
    const Hat main_below = Hat::at(t - fabsf(v.y));
    const Hat anti_below = Hat::at(t - fabsf(v.z));
    const Hat main_above = Hat::at(t - 1 + fabsf(v.y));
    const Hat anti_above = Hat::at(t - 1 + fabsf(v.z));
#pragma unroll
    for (int pack = 0; pack < L::packs; ++pack) {
      const typename L::Bin* bins = &batch.bins[view][pack][bin];
      const typename L::Bin a = bins[-1], b = bins[0], c = bins[1], d = bins[2];
#pragma unroll
      for (int lane = 0; lane < L::lanes; ++lane) {
        const int slice = pack * L::lanes + lane;
        main_below.add(sums[3 - main_high][slice], a.at[lane], b.at[lane], c.at[lane]);
        anti_below.add(sums[3 - anti_high][slice], a.at[lane], b.at[lane], c.at[lane]);
        main_above.add(sums[main_high][slice], b.at[lane], c.at[lane], d.at[lane]);
        anti_above.add(sums[anti_high][slice], b.at[lane], c.at[lane], d.at[lane]);
      }
    }
  }
}

template <int Slices>
__global__ void __launch_bounds__(block_threads, 2)
    backproject_kernel(const typename SharedLayout<Slices>::Bin* __restrict__ packed,
                       SliceGeometry g, float* __restrict__ volume) {
  using L = SharedLayout<Slices>;
  extern __shared__ float4 shared[];
  auto* batches = reinterpret_cast<typename L::Batch*>(shared);

  const auto tiles = static_cast<unsigned>((g.size + tile - 1) / tile);
  const int left = blockIdx.x % tiles * tile;
  const int top = blockIdx.x / tiles % tiles * tile;
  const int group = blockIdx.x / tiles / tiles;
  const double x = left + 0.5 * static_cast<double>(tile - g.size);
  const double y = top + 0.5 * static_cast<double>(tile - g.size);
  const int count = g.batches_through[3];
  packed += Index{group} * count * views_per_batch * L::packs * g.pitch;

  // Eight lanes that load together cover 8 x 4 pixels, at most 8 bins: no bank conflicts.
  const int lane = threadIdx.x % warp_lanes;
  const int warp = threadIdx.x / warp_lanes;
  const int dx = 2 * (lane % 4 + warp % 4 * 4);
  const int dy = 2 * (lane / 4 + warp / 4 * 8);
  const auto along = static_cast<float>(dx + dy - (tile - 2));
  const auto across = static_cast<float>(dx - dy);

  float sums[4][Slices] = {};
  prefetch_batch<Slices>(batches[0], 0, packed, g, x, y);
  for (int i = 0; i < count; ++i) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (i + 1 < count) prefetch_batch<Slices>(batches[(i + 1) % 2], i + 1, packed, g, x, y);
    const auto& batch = batches[i % 2];
    if (i < g.batches_through[0]) {
      add_batch<Slices, 0>(batch, along, across, sums);
    } else if (i < g.batches_through[1]) {
      add_batch<Slices, 1>(batch, along, across, sums);
    } else if (i < g.batches_through[2]) {
      add_batch<Slices, 2>(batch, along, across, sums);
    } else {
      add_batch<Slices, 3>(batch, along, across, sums);
    }
  }

  const Index first_slice = g.first_row + Index{group} * Slices;
#pragma unroll
  for (int pixel = 0; pixel < 4; ++pixel) {
    const Index column = left + dx + pixel % 2;
    const Index line = top + dy + pixel / 2;
    if (column >= g.size || line >= g.size) continue;
#pragma unroll
    for (int slice = 0; slice < Slices; ++slice) {
      if (first_slice + slice >= g.rows) break;
      volume[((first_slice + slice) * g.size + line) * g.size + column] = sums[pixel][slice];
    }
  }
}

template <int Slices>
constexpr std::size_t shared_bytes = 2 * sizeof(typename SharedLayout<Slices>::Batch);

template <int Slices>
Index backproject_groups(Scan scan, const SliceGeometry& g, float* volume, Tally* not_finite) {
  using L = SharedLayout<Slices>;
  constexpr Index most_packed_floats = Index{1} << 28;
  const Index lines = Index{g.batches_through[3]} * views_per_batch * L::packs;
  const Index rows = scan.rows - g.first_row;
  const Index groups = std::max<Index>(
      1, std::min(rows / Slices, most_packed_floats / (lines * g.pitch * L::lanes)));
  const DeviceBuffer<typename L::Bin> packed(groups * lines * g.pitch);
  launch({"packing views", groups * lines}, pack_kernel<Slices>, scan, g, packed.data(),
         not_finite);
  const Index tiles = divide_up(g.size, tile);
  launch({"back-projecting", groups * tiles * tiles, block_threads, shared_bytes<Slices>},
         backproject_kernel<Slices>, packed.data(), g, volume);
  return std::min(rows, groups * Slices);
}

std::size_t device_limit(cudaDeviceAttr attribute) {
  int device = 0;
  int bytes = 0;
  check(cudaGetDevice(&device), "querying the GPU");
  check(cudaDeviceGetAttribute(&bytes, attribute, device), "querying the GPU");
  return static_cast<std::size_t>(bytes);
}

}  // namespace

Index backproject_rows(Scan scan, const Backprojection& geometry, Index first_row, float* volume,
                       Tally* not_finite) {
  SliceGeometry g{.slots = geometry.slots,
                  .batches_through = {},
                  .center = geometry.center,
                  .size = geometry.size,
                  .columns = scan.columns,
                  .pitch = scan.columns + 2 * window,
                  .first_row = first_row,
                  .rows = scan.rows};
  std::copy_n(geometry.batches_through.begin(), 4, g.batches_through);
  const Index rows = scan.rows - first_row;
  // Sixteen slices pay only where two such blocks fit, so that one sums while the other waits.
  if (rows > 12 && device_limit(cudaDevAttrMaxSharedMemoryPerMultiprocessor) > 2 * shared_bytes<16>)
    return backproject_groups<16>(scan, g, volume, not_finite);
  if (rows > 4 && device_limit(cudaDevAttrMaxSharedMemoryPerBlockOptin) >= shared_bytes<8>)
    return backproject_groups<8>(scan, g, volume, not_finite);
  if (rows > 1) return backproject_groups<4>(scan, g, volume, not_finite);
  return backproject_groups<1>(scan, g, volume, not_finite);
}

}  // namespace lockstep::gpu
