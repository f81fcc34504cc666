// The transpose of Joseph's projector in any geometry. Each voxel gathers the dozen or so rays
// around its shadow, in one pass for each axis that rays step along.
//
// A ray misses a voxel, in the voxel's plane, by n1 / d and n2 / d, where d is the part of its
// direction along that axis, and all three are linear in its column and row. Its weight is
// (|d| - |n1|) (|d| - |n2|) / d^2, with neither factor below 0. The scan is divided by d^2
// beforehand, so a ray costs one read and seven other instructions. The issue rate bounds it.

#include "gpu/base/each.cuh"
#include "gpu/operators/joseph_upright_adjoint.hpp"
#include "gpu/operators/rays.cuh"

namespace lockstep::gpu {
namespace {

constexpr int gather_side = 16;
constexpr int gather_depth = 8;

/// Rows are padded with zeros to a multiple of this, which is the most columns gathered at once.
constexpr int gather_columns = 4;

/// The parts of a vector along the two axes of the planes that rays step through.
__device__ float2 within_plane(float3 v, int axis) {
  return {axis == 0 ? v.y : v.x, axis == 2 ? v.y : v.z};
}

__device__ float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ float part_of(float3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

/// The pixels that a voxel gathers along one axis of the detector, counted from the brick's middle.
struct PixelSpan {
  PixelSpan() = default;

  /// `reach` is how far from a voxel's shadow a ray that touches it can be.
  __device__ PixelSpan(int middle, float middle_part, float reach, int length, int multiple)
      : part(middle_part), lead(middle_part - reach + 1) {
    count = static_cast<int>(fminf(2 * reach + 1, static_cast<float>(length)));
    count = max(count, multiple / 2);
    if (count > multiple) count = (count + multiple - 1) / multiple * multiple;
    lowest = static_cast<float>(-middle);
    highest = static_cast<float>(length - count - middle);
  }

  /// The first pixel for a shadow at `shift`. The span is moved onto the detector if need be.
  [[nodiscard]] __device__ SplitPosition first(float shift) const {
    return SplitPosition(fminf(fmaxf(shift + lead, lowest), highest));
  }

  float part;
  float lead;
  float lowest;
  float highest;
  int count;
};

/// What a brick needs of a view. The vectors within the plane are scaled so that |d| is at most 1.
struct alignas(16) GatheredView {
  GatheredView() = default;

  __device__ GatheredView(const ProjectionMatrix& view, const Brick& brick, int axis, int rows,
                          int pitch) {
    const TileProjection map(view, brick.middle());
    columns = map.columns;
    down = map.rows;
    depths = map.depths;
    origin = Index{map.row} * pitch + map.column;

    const float3 half{-brick.x.offset(0), -brick.y.offset(0), -brick.z.offset(0)};
    const auto most = [&](float3 v) { return inner(magnitudes(v), half); };
    const auto over_square = [&](float3 v) {
      const float2 own = within_plane(v, axis);
      return fabsf(own.x) + fabsf(own.y);
    };
    const float nearest = 1 - most(depths);
    const float2 shadow{most(columns) / nearest, most(down) / nearest};
    const float spread = 1.0001F / (nearest - over_square(depths));
    const float2 reach{(over_square(columns) + shadow.x * over_square(depths)) * spread,
                       (over_square(down) + shadow.y * over_square(depths)) * spread};
    across = PixelSpan(map.column, map.column_part, reach.x, pitch, gather_columns);
    along = PixelSpan(map.row, map.row_part, reach.y, rows, 1);

    // A ray's direction, and its change with the column and the row.
    const float3 direction = cross(columns, down);
    const float3 by_column = cross(down, depths);
    const float3 by_row = cross(depths, columns);
    const auto scale = static_cast<float>(view.ray_scale * map.depth * map.depth);
    d = {scale * part_of(direction, axis), scale * part_of(by_column, axis),
         scale * part_of(by_row, axis)};
    const auto scaled = [&](float3 v) {
      const float2 own = within_plane(v, axis);
      return float2{scale * own.x, scale * own.y};
    };
    plane_columns = scaled(columns);
    plane_rows = scaled(down);
    plane_depths = scaled(depths);

    const auto bound = [&](int of, float sign) {
      return fabsf(part_of(direction, of)) +
             sign * (fabsf(part_of(by_column, of)) * (shadow.x + reach.x) +
                     fabsf(part_of(by_row, of)) * (shadow.y + reach.y));
    };
    const auto misses = [](int middle, float part, float extent, int length) {
      return fabsf(static_cast<float>(middle - length / 2) + part) >
             extent + static_cast<float>(length / 2 + 2);
    };
    if (1.001F * bound(axis, 1) < fmaxf(bound((axis + 1) % 3, -1), bound((axis + 2) % 3, -1)) ||
        misses(map.column, map.column_part, shadow.x + reach.x, pitch) ||
        misses(map.row, map.row_part, shadow.y + reach.y, rows))
      along.count = 0;
  }

  Index origin;  ///< The offset in a frame of the pixel that the brick's middle falls on.
  float2 plane_columns;
  float2 plane_rows;
  float2 plane_depths;
  float3 columns;
  float3 down;
  float3 depths;
  float3 d;  ///< Its value at the brick's middle, and its change with the column and the row.
  PixelSpan across;
  PixelSpan along;
};

/// Adds a view to a stack of voxels, `Wide` columns at a time, from column `skipped` of each span.
template <int Wide, int Tall = 0>
__device__ __forceinline__ void gather(const GatheredView& view, const float* middle, int pitch,
                                       float3 lowest, int slices, int skipped,
                                       float (&sums)[gather_depth]) {
  const float3 start{inner(view.columns, lowest), inner(view.down, lowest),
                     1 + inner(view.depths, lowest)};
  middle = opaque(middle + skipped);
  const float2 c = view.plane_columns;
  const float2 r = view.plane_rows;
  const float2 e = view.plane_depths;
#pragma unroll
  for (int k = 0; k < gather_depth; ++k) {
    if (k == slices) break;
    const float a = fmaf(static_cast<float>(k), view.columns.z, start.x);
    const float b = fmaf(static_cast<float>(k), view.down.z, start.y);
    const float w = fmaf(static_cast<float>(k), view.depths.z, start.z);
    const float inverse = __fdividef(1, w);  // It only chooses the rays.
    const SplitPosition column = view.across.first(a * inverse);
    const SplitPosition row = view.along.first(b * inverse);
    const float u = column.floor + (static_cast<float>(skipped) - view.across.part);
    const float v = row.floor - view.along.part;
    const float2 by_column{fmaf(w, r.x, -b * e.x), fmaf(w, r.y, -b * e.y)};
    const float2 by_row{fmaf(a, e.x, -w * c.x), fmaf(a, e.y, -w * c.y)};
    float n1 = fmaf(u, by_column.x, fmaf(v, by_row.x, fmaf(b, c.x, -a * r.x)));
    float n2 = fmaf(u, by_column.y, fmaf(v, by_row.y, fmaf(b, c.y, -a * r.y)));
    float d = fmaf(u, view.d.y, fmaf(v, view.d.z, view.d.x));
    const float* rays = opaque(opaque(middle + column.whole) + Index{row.whole} * pitch);
    float sum = 0;
#pragma unroll(Tall > 0 ? Tall : 1)
    for (int left = Tall > 0 ? Tall : view.along.count; left > 0;
         --left, rays = opaque(rays + pitch)) {
#pragma unroll
      for (int i = 0; i < Wide; ++i) {
        const auto at = [&](float value, float slope) {
          return fabsf(i == 0 ? value : fmaf(static_cast<float>(i), slope, value));
        };
        const float own = at(d, view.d.y);
        sum = fmaf(__saturatef(own - at(n1, by_column.x)) * __saturatef(own - at(n2, by_column.y)),
                   __ldg(rays + i), sum);
      }
      n1 += by_row.x;
      n2 += by_row.y;
      d += view.d.z;
    }
    sums[k] += sum;
  }
}

__global__ void __launch_bounds__(block_threads, 3)
    gather_kernel(DeviceGeometry geometry, const float* __restrict__ weighted, int pitch, int axis,
                  bool adding, float* __restrict__ volume, Index first_block) {
  const Brick brick(geometry, first_block + blockIdx.x, gather_side, gather_depth);
  const int i = threadIdx.x % gather_side;
  const int j = threadIdx.x / gather_side;
  const float3 lowest{brick.x.offset(i), brick.y.offset(j), brick.z.offset(0)};
  float sums[gather_depth] = {};
  each_view(
      geometry,
      [&](const ProjectionMatrix& view) {
        return GatheredView(view, brick, axis, geometry.rows, pitch);
      },
      [&](int index, const GatheredView& view) {
        if (view.along.count == 0) return;
        const float* middle = weighted + Index{index} * geometry.rows * pitch + view.origin;
        const auto is = [&](int wide, int tall) {
          return view.across.count == wide && view.along.count == tall;
        };
        if (is(3, 3)) return gather<3, 3>(view, middle, pitch, lowest, brick.z.count, 0, sums);
        if (is(3, 4)) return gather<3, 4>(view, middle, pitch, lowest, brick.z.count, 0, sums);
        if (is(4, 4)) return gather<4, 4>(view, middle, pitch, lowest, brick.z.count, 0, sums);
        if (view.across.count <= 2)
          return gather<2>(view, middle, pitch, lowest, brick.z.count, 0, sums);
        if (view.across.count == 3)
          return gather<3>(view, middle, pitch, lowest, brick.z.count, 0, sums);
        for (int skipped = 0; skipped < view.across.count; skipped += gather_columns)
          gather<gather_columns>(view, middle, pitch, lowest, brick.z.count, skipped, sums);
      });
#pragma unroll
  for (int k = 0; k < gather_depth; ++k) {
    if (float* voxel = brick.voxel(geometry, volume, i, j, k))
      *voxel = adding ? *voxel + sums[k] : sums[k];
  }
}

}  // namespace

void backproject_volume(const DeviceGeometry& geometry, const float* scan, float* volume,
                        const LaunchProgress& progress) {
  if (geometry.sheet_window.columns > 0 && geometry.depth > 2 * gather_depth)
    return backproject_upright(geometry, scan, volume, progress);
  const Volumes shape{1, geometry.count, geometry.rows,
                      divide_up(geometry.columns, gather_columns) * gather_columns};
  const DeviceBuffer<float> weighted(shape.size());
  bool adding = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (!geometry.may_step_along[axis]) continue;
    tabulate_voxels(
        "weighting rays", weighted.data(), shape, [=] __device__(Index, const Voxel& at) {
          const Ray ray(geometry, at.z, at.y, at.x);
          if (at.x >= geometry.columns || ray.axis != axis) return 0.0F;
          const float ratio = static_cast<float>(geometry.matrices[at.z].longest_ray) /
                              static_cast<float>(Ray::part(ray.along, axis));
          return ray.length * ratio * ratio *
                 zero_unless_finite(
                     scan[(Index{at.z} * geometry.rows + at.y) * geometry.columns + at.x]);
        });
    launch_in_parts({"back-projecting", Brick::count(geometry, gather_side, gather_depth)},
                    Index{block_threads} * gather_depth * geometry.count * 3, progress,
                    gather_kernel, geometry, weighted.data(), static_cast<int>(shape.width), axis,
                    adding, volume);
    adding = true;
  }
}

}  // namespace lockstep::gpu
