// Parallel and fan beams, where slices share their rays and so are interleaved.
//
// Forward, eight threads hold 32 slices of one ray, so each step reads two whole cache lines. A
// block has 16 columns of 8 views, which cross nearly the same pixels, and keeps in step so that L1
// serves most reads. L1's bandwidth bounds it.
//
// Backward, a thread holds 16 slices of one pixel and gathers the two or so rays that touch it in
// each view. L1's bandwidth bounds it too. Every slice count gives the same bits.

#include "gpu/each.cuh"
#include "gpu/stages/ct/rays.cuh"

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
    project_slices_kernel(DeviceGeometry rig, const float4* __restrict__ packed, int slices,
                          float* __restrict__ scan, Index first_block) {
  const Index block = first_block + blockIdx.x;
  const int tiles = (rig.columns + ray_columns - 1) / ray_columns;
  const int lane = threadIdx.x % Lanes;
  const int column =
      static_cast<int>(block % tiles) * ray_columns + threadIdx.x / Lanes % ray_columns;
  const int view = static_cast<int>(block / tiles) * ray_views + threadIdx.x / Lanes / ray_columns;
  const bool exists = column < rig.columns && view < rig.count;
  const Ray ray(rig, min(view, rig.count - 1), 0, column);
  const int breadth = ray.axis == 0 ? rig.height : rig.width;
  int first = 0;
  int end = !exists ? 0 : ray.axis == 0 ? rig.width : rig.height;
  const Crossing crossing(ray, 1 - ray.axis, breadth, first, end);

  // A step to the next plane is part of the position.
  const long long pitch = static_cast<long long>(breadth + 2 * margin) << 32;
  const long long step = crossing.step() + pitch;
  long long position = first < end ? crossing.at(first) + (first + margin) * pitch : 0;
  packed += Index{ray.axis} * (rig.width + 2 * margin) * (rig.height + 2 * margin) * Lanes + lane;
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
    store_slices(scan + (Index{view} * rig.rows + 4 * lane) * rig.columns + column, rig.columns,
                 slices - 4 * lane, ray.length, sum);
}

template <int Lanes>
int project_some(const DeviceGeometry& rig, int first, const float* volume, float* scan,
                 const Pace& pace) {
  const int slices = std::min(4 * Lanes, rig.depth - first);
  const int wide = rig.width + 2 * margin;
  const int tall = rig.height + 2 * margin;
  const Index plane = Index{rig.height} * rig.width;
  const Index count = Index{wide} * tall * Lanes;
  const DeviceBuffer<float4> packed(2 * count);
  each("interleaving slices", count, [=, out = packed.data()] __device__(Index i) {
    const auto pixel = static_cast<int>(i / Lanes);
    const int lane = static_cast<int>(i % Lanes);
    const int x = pixel % wide - margin;
    const int y = pixel / wide - margin;
    const bool inside = x >= 0 && x < rig.width && y >= 0 && y < rig.height;
    out[(Index{x + margin} * tall + y + margin) * Lanes + lane] = out[count + i] =
        four_slices(volume + (first + 4 * lane) * plane + Index{y} * rig.width + x, plane,
                    inside ? slices - 4 * lane : 0);
  });
  constexpr int threads = ray_columns * ray_views * Lanes;
  launch_in_parts({"projecting",
                   divide_up(rig.columns, ray_columns) * divide_up(rig.count, ray_views), threads},
                  Index{threads} * wide, pace, project_slices_kernel<Lanes>, rig, packed.data(),
                  slices, scan + Index{first} * rig.columns);
  return slices;
}

enum class Weighting { parallel, fan, interpolating };

constexpr int pixel_tile = 16;

/// `packed` is [view][pack][column], and `volume` begins at its first slice.
template <int Packs, Weighting How>
__global__ void __launch_bounds__(block_threads)
    gather_slices_kernel(DeviceGeometry rig, const float4* __restrict__ packed, int slices,
                         float* __restrict__ volume, Index first_block) {
  const auto block = static_cast<int>(first_block + blockIdx.x);
  const int tiles = (rig.width + pixel_tile - 1) / pixel_tile;
  const Stretch across(block % tiles, pixel_tile, rig.width);
  const Stretch down(block / tiles, pixel_tile, rig.height);
  // Eight lanes that load together cover 4 x 2 pixels.
  const int i = threadIdx.x % 4 + threadIdx.x / 64 * 4;
  const int j = threadIdx.x / 4 % pixel_tile;
  const float x = across.offset(i);
  const float y = down.offset(j);
  const auto magnification = static_cast<float>(rig.magnification);

  float4 sums[Packs] = {};
  each_view(rig, {across.middle(), down.middle(), 0}, [&](int view, const Outlook& o) {
    const float w = How == Weighting::parallel ? 1 : fmaf(o.depths.x, x, fmaf(o.depths.y, y, 1));
    const float shift = fmaf(o.columns.x, x, o.columns.y * y) / w;
    const float u = __fadd_rn(o.column_part, shift);
    // Of a ray so many columns from the tile's middle: how far the column moves along its minor
    // axis.
    const auto spread = [&](float columns) {
      if (How == Weighting::parallel) return fmaxf(fabsf(o.columns.x), fabsf(o.columns.y));
      return fmaxf(fabsf(fmaf(-columns, o.depths.x, o.columns.x)),
                   fabsf(fmaf(-columns, o.depths.y, o.columns.y)));
    };
    float reach = How == Weighting::interpolating ? 1 : spread(shift);
    if (How == Weighting::fan) reach /= w - fmaxf(fabsf(o.depths.x), fabsf(o.depths.y));
    const float nearness =
        How == Weighting::interpolating ? 1 / (w * o.depth * magnification) : __frcp_rn(reach);
    const int from = max(__float2int_ru(u - reach), -o.column);
    const int to = min(__float2int_rd(u + reach), rig.columns - 1 - o.column);
    const float4* bins = packed + Index{view} * Packs * rig.columns + o.column;
    float gap = static_cast<float>(from) - u;
#pragma unroll 1
    for (int c = from; c <= to; ++c, gap += 1) {
      const float weight = How == Weighting::parallel ? hat(__fmul_rn(gap, nearness))
                           : How == Weighting::fan    ? hat(gap * w / spread(gap + shift))
                                                      : hat(gap) * nearness * nearness;
#pragma unroll
      for (int pack = 0; pack < Packs; ++pack)
        add_scaled(sums[pack], weight, bins[pack * rig.columns + c]);
    }
  });
  if (i >= across.count || j >= down.count) return;
  const Index plane = Index{rig.height} * rig.width;
#pragma unroll
  for (int pack = 0; pack < Packs; ++pack)
    store_slices(volume + 4 * pack * plane + Index{down.first + j} * rig.width + across.first + i,
                 plane, slices - 4 * pack, 1, sums[pack]);
}

template <int Packs>
int gather_some(const DeviceGeometry& rig, bool transposing, int first, const float* scan,
                float* volume, const Pace& pace) {
  const int slices = std::min(4 * Packs, rig.depth - first);
  const DeviceBuffer<float4> packed(Index{rig.count} * Packs * rig.columns);
  each("interleaving rows", Index{rig.count} * rig.columns,
       [=, out = packed.data()] __device__(Index i) {
         const Index view = i / rig.columns;
         const auto column = static_cast<int>(i % rig.columns);
         const float length = transposing ? Ray(rig, static_cast<int>(view), 0, column).length : 1;
         for (int pack = 0; pack < Packs; ++pack) {
           float4 bin{};
           add_scaled(
               bin, length,
               four_slices(scan + (view * rig.rows + first + 4 * pack) * rig.columns + column,
                           rig.columns, slices - 4 * pack));
           out[(view * Packs + pack) * rig.columns + column] = bin;
         }
       });
  const auto kernel = !transposing    ? gather_slices_kernel<Packs, Weighting::interpolating>
                      : rig.divergent ? gather_slices_kernel<Packs, Weighting::fan>
                                      : gather_slices_kernel<Packs, Weighting::parallel>;
  launch_in_parts(
      {"back-projecting", divide_up(rig.width, pixel_tile) * divide_up(rig.height, pixel_tile)},
      Index{block_threads} * Packs * rig.count, pace, kernel, rig, packed.data(), slices,
      volume + Index{first} * rig.height * rig.width);
  return slices;
}

/// `some` does slices from the one that it is given, and returns how many.
template <class Some>
void slice_by_slice(const DeviceGeometry& rig, const Pace& pace, Some some) {
  constexpr Index updates_between_reports = Index{1} << 38;
  Index unreported = 0;
  for (int first = 0; first < rig.depth;) {
    const int done = some(first, rig.depth - first);
    first += done;
    unreported += Index{done} * rig.height * rig.width * rig.count;
    if (unreported < updates_between_reports || !pace.report) continue;
    pace.report(first, rig.depth);
    unreported = 0;
  }
}

}  // namespace

void project_slices(const DeviceGeometry& rig, const float* volume, float* scan, const Pace& pace) {
  slice_by_slice(rig, pace, [&](int first, int left) {
    return (left > 8 ? project_some<8> : project_some<1>)(rig, first, volume, scan, pace);
  });
}

void gather_slices(const DeviceGeometry& rig, bool transposing, const float* scan, float* volume,
                   const Pace& pace) {
  slice_by_slice(rig, pace, [&](int first, int left) {
    return (left > 4 ? gather_some<4> : gather_some<1>)(rig, transposing, first, scan, volume,
                                                        pace);
  });
}

}  // namespace lockstep::gpu
