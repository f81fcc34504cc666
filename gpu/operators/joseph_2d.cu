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

/// `packed` has the slices with x as the slower axis, and then with y. `scan` begins at their row.
template <int Lanes>
__global__ void __launch_bounds__(ray_columns* ray_views* Lanes, 1)
    project_slices_kernel(DeviceGeometry geometry, const float4* __restrict__ packed, int slices,
                          float* __restrict__ scan, Index first_block) {
  const Index block = first_block + blockIdx.x;
  const int tiles = (geometry.columns + ray_columns - 1) / ray_columns;
  const int lane = threadIdx.x % Lanes;
  const int column =
      static_cast<int>(block % tiles) * ray_columns + threadIdx.x / Lanes % ray_columns;
  const int view = static_cast<int>(block / tiles) * ray_views + threadIdx.x / Lanes / ray_columns;
  const bool exists = column < geometry.columns && view < geometry.count;
  const Ray ray(geometry, min(view, geometry.count - 1), 0, column);
  const int breadth = ray.axis == 0 ? geometry.height : geometry.width;
  int first = 0;
  int end = !exists ? 0 : ray.axis == 0 ? geometry.width : geometry.height;
  const Crossing crossing(ray, 1 - ray.axis, breadth, first, end);

  // A step to the next plane is part of the position.
  const long long pitch = static_cast<long long>(breadth + 2 * margin) << 32;
  const long long step = crossing.step() + pitch;
  long long position = first < end ? crossing.at(first) + (first + margin) * pitch : 0;
  packed +=
      Index{ray.axis} * (geometry.width + 2 * margin) * (geometry.height + 2 * margin) * Lanes +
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
  if (exists)
    store_slices(scan + (Index{view} * geometry.rows + 4 * lane) * geometry.columns + column,
                 geometry.columns, slices - 4 * lane, ray.length, sum);
}

template <int Lanes>
int project_some(const DeviceGeometry& geometry, int first, const float* volume, float* scan,
                 const LaunchProgress& progress) {
  const int slices = std::min(4 * Lanes, geometry.depth - first);
  const int wide = geometry.width + 2 * margin;
  const int tall = geometry.height + 2 * margin;
  const Index plane = Index{geometry.height} * geometry.width;
  const Index count = Index{wide} * tall * Lanes;
  const DeviceBuffer<float4> packed(2 * count);
  each("interleaving slices", count, [=, out = packed.data()] __device__(Index i) {
    const auto pixel = static_cast<int>(i / Lanes);
    const int lane = static_cast<int>(i % Lanes);
    const int x = pixel % wide - margin;
    const int y = pixel / wide - margin;
    const bool inside = x >= 0 && x < geometry.width && y >= 0 && y < geometry.height;
    out[(Index{x + margin} * tall + y + margin) * Lanes + lane] = out[count + i] =
        four_slices(volume + (first + 4 * lane) * plane + Index{y} * geometry.width + x, plane,
                    inside ? slices - 4 * lane : 0);
  });
  constexpr int threads = ray_columns * ray_views * Lanes;
  launch_in_parts(
      {"projecting",
       divide_up(geometry.columns, ray_columns) * divide_up(geometry.count, ray_views), threads},
      Index{threads} * wide, progress, project_slices_kernel<Lanes>, geometry, packed.data(),
      slices, scan + Index{first} * geometry.columns);
  return slices;
}

enum class Weighting { parallel, fan, interpolating };

constexpr int pixel_tile = 16;

/// `packed` is [view][pack][column], and `volume` begins at its first slice.
template <int Packs, Weighting How>
__global__ void __launch_bounds__(block_threads)
    backproject_slices_kernel(DeviceGeometry geometry, const float4* __restrict__ packed,
                              int slices, float* __restrict__ volume, Index first_block) {
  const auto block = static_cast<int>(first_block + blockIdx.x);
  const int tiles = (geometry.width + pixel_tile - 1) / pixel_tile;
  const TileSpan across(block % tiles, pixel_tile, geometry.width);
  const TileSpan down(block / tiles, pixel_tile, geometry.height);
  // Eight lanes that load together cover 4 x 2 pixels.
  const int i = threadIdx.x % 4 + threadIdx.x / 64 * 4;
  const int j = threadIdx.x / 4 % pixel_tile;
  const float x = across.offset(i);
  const float y = down.offset(j);
  const auto magnification = static_cast<float>(geometry.magnification);

  float4 sums[Packs] = {};
  each_view(
      geometry, {across.middle(), down.middle(), 0}, [&](int view, const TileProjection& view_map) {
        const float w = How == Weighting::parallel
                            ? 1
                            : fmaf(view_map.depths.x, x, fmaf(view_map.depths.y, y, 1));
        const float shift = fmaf(view_map.columns.x, x, view_map.columns.y * y) / w;
        const float u = __fadd_rn(view_map.column_part, shift);
        // How far the column moves for a step along the minor axis of the ray that is so many
        // columns
        // from the tile's middle.
        const auto spread = [&](float columns) {
          if (How == Weighting::parallel)
            return fmaxf(fabsf(view_map.columns.x), fabsf(view_map.columns.y));
          return fmaxf(fabsf(fmaf(-columns, view_map.depths.x, view_map.columns.x)),
                       fabsf(fmaf(-columns, view_map.depths.y, view_map.columns.y)));
        };
        float reach = How == Weighting::interpolating ? 1 : spread(shift);
        if (How == Weighting::fan)
          reach /= w - fmaxf(fabsf(view_map.depths.x), fabsf(view_map.depths.y));
        const float nearness = How == Weighting::interpolating
                                   ? 1 / (w * view_map.depth * magnification)
                                   : __frcp_rn(reach);
        const int from = max(__float2int_ru(u - reach), -view_map.column);
        const int to = min(__float2int_rd(u + reach), geometry.columns - 1 - view_map.column);
        const float4* bins = packed + Index{view} * Packs * geometry.columns + view_map.column;
        float gap = static_cast<float>(from) - u;
#pragma unroll 1
        for (int c = from; c <= to; ++c, gap += 1) {
          const float weight = How == Weighting::parallel ? hat(__fmul_rn(gap, nearness))
                               : How == Weighting::fan    ? hat(gap * w / spread(gap + shift))
                                                          : hat(gap) * nearness * nearness;
#pragma unroll
          for (int pack = 0; pack < Packs; ++pack)
            add_scaled(sums[pack], weight, bins[pack * geometry.columns + c]);
        }
      });
  if (i >= across.count || j >= down.count) return;
  const Index plane = Index{geometry.height} * geometry.width;
#pragma unroll
  for (int pack = 0; pack < Packs; ++pack)
    store_slices(
        volume + 4 * pack * plane + Index{down.first + j} * geometry.width + across.first + i,
        plane, slices - 4 * pack, 1, sums[pack]);
}

template <int Packs>
int backproject_some(const DeviceGeometry& geometry, bool transposing, int first, const float* scan,
                     float* volume, const LaunchProgress& progress) {
  const int slices = std::min(4 * Packs, geometry.depth - first);
  const DeviceBuffer<float4> packed(Index{geometry.count} * Packs * geometry.columns);
  each("interleaving rows", Index{geometry.count} * geometry.columns,
       [=, out = packed.data()] __device__(Index i) {
         const Index view = i / geometry.columns;
         const auto column = static_cast<int>(i % geometry.columns);
         const float length =
             transposing ? Ray(geometry, static_cast<int>(view), 0, column).length : 1;
         for (int pack = 0; pack < Packs; ++pack) {
           float4 bin{};
           add_scaled(
               bin, length,
               four_slices(
                   scan + (view * geometry.rows + first + 4 * pack) * geometry.columns + column,
                   geometry.columns, slices - 4 * pack));
           out[(view * Packs + pack) * geometry.columns + column] = bin;
         }
       });
  const auto kernel = !transposing ? backproject_slices_kernel<Packs, Weighting::interpolating>
                      : geometry.divergent ? backproject_slices_kernel<Packs, Weighting::fan>
                                           : backproject_slices_kernel<Packs, Weighting::parallel>;
  launch_in_parts({"back-projecting",
                   divide_up(geometry.width, pixel_tile) * divide_up(geometry.height, pixel_tile)},
                  Index{block_threads} * Packs * geometry.count, progress, kernel, geometry,
                  packed.data(), slices, volume + Index{first} * geometry.height * geometry.width);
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
    return (left > 4 ? backproject_some<4> : backproject_some<1>)(geometry, transposing, first,
                                                                  scan, volume, progress);
  });
}

}  // namespace lockstep::gpu
