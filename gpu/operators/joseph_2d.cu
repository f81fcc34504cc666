// Joseph's projector for parallel and fan beams, where slices share their rays and so are
// interleaved.
//
// Forward, eight threads hold 32 slices of one ray, so each step reads two whole cache lines. A
// block has 16 columns of 8 views, which cross nearly the same pixels, and keeps in step so that L1
// serves most reads. L1's bandwidth bounds it.
//
// Backward, a thread holds 16 slices of one pixel and gathers the two or so rays that touch it in
// each view. L1's bandwidth bounds it too. Every slice count gives the same bits.

#include "gpu/base/each.cuh"
#include "gpu/operators/rays.cuh"

namespace lockstep::gpu {
namespace {

/// Four slices of an array of rows or slices, as one value.
__device__ float4 four_slices(const float* first, Index stride, int left) {
  const auto slice = [&](int i) { return i < left ? zero_unless_finite(first[i * stride]) : 0.0F; };
  return {slice(0), slice(1), slice(2), slice(3)};
}

__device__ void store_slices(float* first, Index stride, int left, float scale, float4 sum) {
  const float values[4] = {sum.x, sum.y, sum.z, sum.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < left) first[i * stride] = scale * values[i];
  }
}

constexpr int ray_columns = 16;
constexpr int ray_views = 8;
constexpr int steps_together = 64;

/// Small slices are too little work for a launch, which then takes several groups of `size`.
int groups_together(const DeviceGeometry& geometry, int left, int size) {
  const Index pixels =
      Index{geometry.height} * geometry.width + Index{geometry.count} * geometry.columns;
  return static_cast<int>(
      std::max<Index>(1, std::min<Index>(left, (Index{1} << 24) / pixels) / size));
}

/// `packed` has each group's slices with x as the slower axis, and then with y. `scan` begins at
/// their row.
template <int Lanes, bool Curved>
__global__ void __launch_bounds__(ray_columns* ray_views* Lanes, 1)
    project_slices_kernel(DeviceGeometry geometry, const float4* __restrict__ packed, int slices,
                          float* __restrict__ scan, Index first_block) {
  const int tiles = (geometry.columns + ray_columns - 1) / ray_columns;
  const Index in_group = Index{tiles} * divide_up(geometry.count, ray_views);
  const auto group = static_cast<int>((first_block + blockIdx.x) / in_group);
  const Index block = first_block + blockIdx.x - group * in_group;
  const int lane = threadIdx.x % Lanes;
  const int column =
      static_cast<int>(block % tiles) * ray_columns + threadIdx.x / Lanes % ray_columns;
  const int view = static_cast<int>(block / tiles) * ray_views + threadIdx.x / Lanes / ray_columns;
  const bool exists = column < geometry.columns && view < geometry.count;
  const Ray ray(geometry, min(view, geometry.count - 1), 0, column, std::bool_constant<Curved>());
  const int breadth = ray.axis == 0 ? geometry.height : geometry.width;
  int first = 0;
  int end = !exists ? 0 : ray.axis == 0 ? geometry.width : geometry.height;
  const Crossing crossing(ray, 1 - ray.axis, breadth, first, end);

  // A step to the next plane is part of the position.
  const long long pitch = static_cast<long long>(breadth + 2 * margin) << 32;
  const long long step = crossing.step() + pitch;
  long long position = first < end ? crossing.at(first) + (first + margin) * pitch : 0;
  packed += Index{2 * group + ray.axis} * (geometry.width + 2 * margin) *
                (geometry.height + 2 * margin) * Lanes +
            lane;
  float4 sum{};
  for (int until = steps_together; __syncthreads_or(first < end); until += steps_together) {
    const int stop = min(until, end);
#pragma unroll 4
    for (; first < stop; ++first, position += step) {
      const float4* pair = packed + Index{whole_of(position)} * Lanes;
      const float part = fraction_of(position);
      add_scaled(sum, 1 - part, pair[0]);
      add_scaled(sum, part, pair[Lanes]);
    }
  }
  const int slice = 4 * (group * Lanes + lane);
  if (exists)
    store_slices(scan + (Index{view} * geometry.rows + slice) * geometry.columns + column,
                 geometry.columns, slices - slice, ray.length, sum);
}

template <int Lanes>
int project_some(const DeviceGeometry& geometry, int first, const float* volume, float* scan,
                 const LaunchProgress& progress) {
  const int groups = groups_together(geometry, geometry.depth - first, 4 * Lanes);
  const int slices = std::min(4 * Lanes * groups, geometry.depth - first);
  const int wide = geometry.width + 2 * margin;
  const int tall = geometry.height + 2 * margin;
  const Index plane = Index{geometry.height} * geometry.width;
  const Index count = Index{wide} * tall * Lanes;
  const DeviceBuffer<float4> packed(2 * count * groups);
  each("interleaving slices", count * groups, [=, all = packed.data()] __device__(Index own) {
    const auto group = static_cast<int>(own / count);
    const Index i = own - group * count;
    float4* out = all + 2 * count * group;
    const auto pixel = static_cast<int>(i / Lanes);
    const int lane = static_cast<int>(i % Lanes);
    const int slice = 4 * (group * Lanes + lane);
    const int x = pixel % wide - margin;
    const int y = pixel / wide - margin;
    const bool inside = x >= 0 && x < geometry.width && y >= 0 && y < geometry.height;
    out[(Index{x + margin} * tall + y + margin) * Lanes + lane] = out[count + i] =
        four_slices(volume + (first + slice) * plane + Index{y} * geometry.width + x, plane,
                    inside ? slices - slice : 0);
  });
  constexpr int threads = ray_columns * ray_views * Lanes;
  launch_in_parts(
      {"projecting",
       groups * divide_up(geometry.columns, ray_columns) * divide_up(geometry.count, ray_views),
       threads},
      Index{threads} * wide, progress,
      geometry.arc.views ? project_slices_kernel<Lanes, true> : project_slices_kernel<Lanes, false>,
      geometry, packed.data(), slices, scan + Index{first} * geometry.columns);
  return slices;
}

constexpr int pixel_tile = 16;

template <class Slices>
constexpr int slices_in = sizeof(Slices) / sizeof(float);

/// A thread's pixel, in a block's tile of a slice.
struct TilePixel {
  __device__ TilePixel(const DeviceGeometry& geometry, Index block)
      : TilePixel(Brick(geometry, block, pixel_tile, 1)) {}
  __device__ explicit TilePixel(const Brick& brick)
      : across(brick.x), down(brick.y), group(brick.z.first) {}

  [[nodiscard]] __device__ Vec middle() const { return {across.middle(), down.middle(), 0}; }

  template <class Slices, int Packs>
  __device__ void store(const DeviceGeometry& geometry, const Slices (&sums)[Packs], int slices,
                        float* volume) const {
    if (i >= across.count || j >= down.count) return;
    const Index plane = Index{geometry.height} * geometry.width;
    slices -= group * Packs * slices_in<Slices>;
    float* first = volume + group * Packs * slices_in<Slices> * plane +
                   Index{down.first + j} * geometry.width + across.first + i;
#pragma unroll
    for (int slice = 0; slice < Packs * slices_in<Slices>; ++slice) {
      if (slice < slices)
        first[slice * plane] = sums[slice / slices_in<Slices>].at[slice % slices_in<Slices>];
    }
  }

  TileSpan across;
  TileSpan down;
  int group;  ///< Of slices.
  // Eight lanes that load together cover 4 x 2 pixels.
  int i = threadIdx.x % 4 + threadIdx.x / 64 * 4;
  int j = threadIdx.x / 4 % pixel_tile;
  float x = across.offset(i);
  float y = down.offset(j);
};

/// Rows of a scan, as [group][view][pack][column], with `zeros` more columns on each side.
template <class Slices>
struct PackedRows {
  const Slices* bins;
  int zeros;
  int pitch;
};

template <class Slices, int Packs>
__device__ void add_bins(Slices (&sums)[Packs], float weight, const Slices* bins, int pitch) {
#pragma unroll
  for (int pack = 0; pack < Packs; ++pack) {
    const Slices bin = bins[pack * pitch];
#pragma unroll
    for (int n = 0; n < slices_in<Slices>; ++n)
      sums[pack].at[n] = fmaf(weight, bin.at[n], sums[pack].at[n]);
  }
}

/// What a tile needs of a parallel view.
struct alignas(16) ParallelView {
  float2 columns;
  float column_part;
  float nearness;  ///< The voxels from one ray to the next, along the axis that they do not step
                   ///< along.
  int column;

  /// The weight of the ray that is so many columns after the one below `u`.
  [[nodiscard]] __device__ float weight(int ray, const SplitPosition& u) const {
    return __saturatef(fmaf(-fabsf(static_cast<float>(ray) - u.part), nearness, 1));
  }
};

__device__ auto parallel_view_about(Vec middle, int rays) {
  return [=](const ProjectionMatrix& view) {
    const TileProjection map(view, middle);
    return ParallelView{{map.columns.x, map.columns.y},
                        map.column_part,
                        1 / fmaxf(fabsf(map.columns.x), fabsf(map.columns.y)),
                        map.column + rays / 2 + 1};
  };
}

/// A pixel gathers as many rays as there are zeros beside a row, which with `Narrow` is two.
template <class Slices, int Packs, bool Narrow>
__global__ void __launch_bounds__(block_threads)
    backproject_parallel_kernel(DeviceGeometry geometry, PackedRows<Slices> rows, int slices,
                                float* __restrict__ volume, Index first_block) {
  const TilePixel pixel(geometry, first_block + blockIdx.x);
  rows.bins += Index{pixel.group} * geometry.count * Packs * rows.pitch;
  const int rays = Narrow ? 2 : rows.zeros;
  Slices sums[Packs] = {};
  each_view<Packs == 1 ? 4 : 1>(
      geometry, parallel_view_about(pixel.middle(), rays),
      [&](int index, const ParallelView& view) {
        const SplitPosition u(
            fmaf(view.columns.x, pixel.x, fmaf(view.columns.y, pixel.y, view.column_part)));
        const Slices* bins = rows.bins + Index{index} * (Packs * rows.pitch) +
                             or_last(u.whole + view.column, rows.pitch - rays);
        for (int ray = 0; ray < rays; ++ray)
          add_bins(sums, view.weight(ray + 1 - rays / 2, u), bins + ray, rows.pitch);
      });
  pixel.store(geometry, sums, slices, volume);
}

constexpr int lone_pixels = 4;

/// The same sums for a single slice, where a thread takes several pixels of a row, which share the
/// view.
__global__ void __launch_bounds__(block_threads / lone_pixels)
    backproject_lone_kernel(DeviceGeometry geometry, PackedRows<Pack<float, 1>> rows,
                            int /*slices*/, float* __restrict__ volume, Index first_block) {
  TilePixel pixel(geometry, first_block + blockIdx.x);
  float x[lone_pixels];
#pragma unroll
  for (int k = 0; k < lone_pixels; ++k) x[k] = pixel.across.offset(pixel.i + 4 * k);
  Pack<float, 1> sums[lone_pixels][1] = {};
  each_view<2>(
      geometry, parallel_view_about(pixel.middle(), 2), [&](int index, const ParallelView& view) {
        const float* bins = opaque(rows.bins[Index{index} * rows.pitch].at);
        const float start = fmaf(view.columns.y, pixel.y, view.column_part);
#pragma unroll
        for (int k = 0; k < lone_pixels; ++k) {
          const SplitPosition u(fmaf(view.columns.x, x[k], start));
          const float* pair = bins + or_last(u.steps_from(view.column, 1), rows.pitch - 2);
          float& sum = sums[k][0].at[0];
          sum = fmaf(view.weight(1, u), __ldg(pair + 1), fmaf(view.weight(0, u), __ldg(pair), sum));
        }
      });
#pragma unroll
  for (int k = 0; k < lone_pixels; ++k, pixel.i += 4) pixel.store(geometry, sums[k], 1, volume);
}

/// With `Transposing` a ray has Joseph's weight, and otherwise that of FDK's interpolation.
template <class Slices, int Packs, bool Transposing>
__global__ void __launch_bounds__(block_threads)
    backproject_fan_kernel(DeviceGeometry geometry, PackedRows<Slices> rows, int slices,
                           float* __restrict__ volume, Index first_block) {
  const TilePixel pixel(geometry, first_block + blockIdx.x);
  rows.bins += Index{pixel.group} * geometry.count * Packs * rows.pitch;
  const auto magnification = static_cast<float>(geometry.magnification);
  Slices sums[Packs] = {};
  each_view(
      geometry, projection_about(pixel.middle()), [&](int view, const TileProjection& view_map) {
        const float w = fmaf(view_map.depths.x, pixel.x, fmaf(view_map.depths.y, pixel.y, 1));
        const float shift = fmaf(view_map.columns.x, pixel.x, view_map.columns.y * pixel.y) / w;
        const float u = __fadd_rn(view_map.column_part, shift);
        // How far the column moves for a step along the minor axis of the ray that is so many
        // columns from the tile's middle.
        const auto spread = [&](float columns) {
          return fmaxf(fabsf(fmaf(-columns, view_map.depths.x, view_map.columns.x)),
                       fabsf(fmaf(-columns, view_map.depths.y, view_map.columns.y)));
        };
        const float reach =
            Transposing
                ? spread(shift) / (w - fmaxf(fabsf(view_map.depths.x), fabsf(view_map.depths.y)))
                : 1;
        const float nearness = 1 / (w * view_map.depth * magnification);
        const int from = max(__float2int_ru(u - reach), -view_map.column);
        const int to = min(__float2int_rd(u + reach), geometry.columns - 1 - view_map.column);
        const Slices* bins = rows.bins + Index{view} * Packs * rows.pitch + view_map.column;
        float gap = static_cast<float>(from) - u;
#pragma unroll 1
        for (int c = from; c <= to; ++c, gap += 1)
          add_bins(
              sums,
              Transposing ? hat(gap * w / spread(gap + shift)) : hat(gap) * nearness * nearness,
              bins + c, rows.pitch);
      });
  pixel.store(geometry, sums, slices, volume);
}

template <class Slices, int Packs>
int backproject_some(const DeviceGeometry& geometry, bool transposing, int first, const float* scan,
                     float* volume, const LaunchProgress& progress) {
  const int groups = groups_together(geometry, geometry.depth - first, Packs * slices_in<Slices>);
  const int slices = std::min(groups * Packs * slices_in<Slices>, geometry.depth - first);
  // A pixel that is wider than the detector gathers by the fan's loop, which stays on it.
  const bool parallel = transposing && !geometry.divergent && geometry.pixel * geometry.columns > 1;
  const int zeros =
      parallel ? 2 * std::max(1, static_cast<int>(std::ceil(1 / geometry.pixel - 1e-9))) : 0;
  const int pitch = geometry.columns + 2 * zeros;
  const DeviceBuffer<Slices> packed(Index{groups} * geometry.count * Packs * pitch);
  each("interleaving rows", Index{groups} * geometry.count * pitch,
       [=, out = packed.data()] __device__(Index i) {
         const Index line = i / pitch;
         const Index view = line % geometry.count;
         const auto first_pack = static_cast<int>(line / geometry.count) * Packs;
         const int column = static_cast<int>(i % pitch) - zeros;
         const int present = column >= 0 && column < geometry.columns ? slices : 0;
         const float length =
             transposing ? Ray(geometry, static_cast<int>(view), 0, column).length : 1;
         for (int pack = 0; pack < Packs; ++pack) {
           Slices bin{};
           for (int n = 0; n < slices_in<Slices>; ++n) {
             if (const int slice = (first_pack + pack) * slices_in<Slices> + n; slice < present)
               bin.at[n] =
                   length *
                   zero_unless_finite(
                       scan[(view * geometry.rows + first + slice) * geometry.columns + column]);
           }
           out[(line * Packs + pack) * pitch + zeros + column] = bin;
         }
       });
  auto kernel = transposing ? backproject_fan_kernel<Slices, Packs, true>
                            : backproject_fan_kernel<Slices, Packs, false>;
  if (parallel)
    kernel = zeros == 2 ? backproject_parallel_kernel<Slices, Packs, true>
                        : backproject_parallel_kernel<Slices, Packs, false>;
  int threads = block_threads;
  if constexpr (slices_in<Slices> == 1) {
    if (parallel && zeros == 2) kernel = backproject_lone_kernel, threads /= lone_pixels;
  }
  launch_in_parts(
      {"back-projecting",
       groups * divide_up(geometry.width, pixel_tile) * divide_up(geometry.height, pixel_tile),
       threads},
      Index{block_threads} * Packs * geometry.count, progress, kernel, geometry,
      PackedRows<Slices>{packed.data(), zeros, pitch}, slices,
      volume + Index{first} * geometry.height * geometry.width);
  return slices;
}

/// `some` does slices from the one that it is given, and returns how many.
template <class Some>
void slice_by_slice(const DeviceGeometry& geometry, const LaunchProgress& progress, Some some) {
  constexpr Index updates_between_reports = Index{1} << 38;
  Index unreported = 0;
  for (int first = 0; first < geometry.depth;) {
    const int done = some(first, geometry.depth - first);
    first += done;
    unreported += Index{done} * geometry.height * geometry.width * geometry.count;
    if (unreported < updates_between_reports || !progress.report) continue;
    progress.report(first, geometry.depth);
    unreported = 0;
  }
}

}  // namespace

void project_slices(const DeviceGeometry& geometry, const float* volume, float* scan,
                    const LaunchProgress& progress) {
  slice_by_slice(geometry, progress, [&](int first, int left) {
    return (left > 8 ? project_some<8> : project_some<1>)(geometry, first, volume, scan, progress);
  });
}

void backproject_slices(const DeviceGeometry& geometry, bool transposing, const float* scan,
                        float* volume, const LaunchProgress& progress) {
  slice_by_slice(geometry, progress, [&](int first, int left) {
    const auto some = left > 4   ? backproject_some<Pack<float, 4>, 4>
                      : left > 1 ? backproject_some<Pack<float, 4>, 1>
                                 : backproject_some<Pack<float, 1>, 1>;
    return some(geometry, transposing, first, scan, volume, progress);
  });
}

}  // namespace lockstep::gpu
