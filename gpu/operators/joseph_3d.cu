// Joseph's projector for cones, tilted detectors and vectors, where rays cross slices.
//
// Forward, a thread has one ray and a warp 32 rows of one column. The volume is repacked with z as
// its fastest axis, so a warp's four reads of a step each touch one or two cache lines. A block has
// neighbouring columns and views and keeps in step, and blocks go through all views of a band of
// rows, whose slices then stay in L2. L1's bandwidth and the issue rate bound it.
//
// Backward, each voxel gathers the rays that touch it, which is about ten in a view. With upright
// columns a thread has a stack of 16 voxels, and reads each ray once for the two that it lies
// between.

#include "gpu/base/each.cuh"
#include "gpu/operators/rays.cuh"

namespace lockstep::gpu {
namespace {

constexpr int band_columns = 4;
constexpr int band_views = 4;
constexpr int band_threads = band_columns * band_views * warp_lanes;
constexpr int planes_together = 32;

/// `Offset` must hold the packed volume's size.
template <class Offset>
__global__ void __launch_bounds__(band_threads)
    project_volume_kernel(DeviceGeometry geometry, const float* __restrict__ packed,
                          float* __restrict__ scan, Index first_block) {
  const Index block = first_block + blockIdx.x;
  const int tiles = (geometry.columns + band_columns - 1) / band_columns;
  const int groups = (geometry.count + band_views - 1) / band_views;
  const int column =
      static_cast<int>(block % tiles) * band_columns + threadIdx.x / warp_lanes % band_columns;
  const int view = static_cast<int>(block / tiles % groups) * band_views +
                   threadIdx.x / warp_lanes / band_columns;
  const int row = static_cast<int>(block / tiles / groups) * warp_lanes + threadIdx.x % warp_lanes;
  const bool exists = column < geometry.columns && row < geometry.rows && view < geometry.count;

  const Ray ray(geometry, min(view, geometry.count - 1), row, column);
  const Offset x_stride = geometry.depth + 2 * margin;
  const Offset y_stride = x_stride * (geometry.width + 2 * margin);
  int first = 0;
  int end = !exists         ? 0
            : ray.axis == 0 ? geometry.width
            : ray.axis == 1 ? geometry.height
                            : geometry.depth;
  const Crossing far(ray, ray.axis == 1 ? 0 : 1, ray.axis == 1 ? geometry.width : geometry.height,
                     first, end);
  const Crossing near(ray, ray.axis == 2 ? 0 : 2, ray.axis == 2 ? geometry.width : geometry.depth,
                      first, end);
  const Offset far_stride = ray.axis == 1 ? x_stride : y_stride;
  const Offset plane_stride = ray.axis == 0 ? x_stride : ray.axis == 1 ? y_stride : 1;
  const long long a_step = far.step();
  const long long b_step = near.step();
  first = min(first, end = max(end, 0));
  long long a = far.at(first);
  long long b = near.at(first);
  Offset plane = (first + margin) * plane_stride;

  float sum = 0;
  const auto walk = [&](int stop, Offset near_stride) {
#pragma unroll 4
    for (; first < stop; ++first, a += a_step, b += b_step, plane += plane_stride) {
      const Offset corner = plane + whole_of(a) * far_stride + whole_of(b) * near_stride;
      const float* one = packed + corner;
      const float* other = packed + (corner + far_stride);
      const float part = fraction_of(b);
      sum += mix(mix(one[0], one[near_stride], part), mix(other[0], other[near_stride], part),
                 fraction_of(a));
    }
  };
  for (int until = planes_together; __syncthreads_or(first < end); until += planes_together)
    ray.axis < 2 ? walk(min(until, end), 1) : walk(min(until, end), x_stride);
  if (exists)
    scan[(Index{view} * geometry.rows + row) * geometry.columns + column] = ray.length * sum;
}

/// a + factor b
__device__ float3 plus(float3 a, float factor, float3 b) {
  return {fmaf(factor, b.x, a.x), fmaf(factor, b.y, a.y), fmaf(factor, b.z, a.z)};
}

/// The most that v . d can be, for d in a unit square along any two axes.
__device__ float over_a_square(float3 v) {
  return fabsf(v.x) + fabsf(v.y) + fabsf(v.z) - fminf(fabsf(v.x), fminf(fabsf(v.y), fabsf(v.z)));
}

/// A ray is where the planes of its column and its row meet. Solving for the point in the voxel's
/// own plane gives the two offsets that Joseph's weights come from.
__global__ void __launch_bounds__(block_threads)
    backproject_volume_kernel(DeviceGeometry geometry, const float* __restrict__ scan,
                              const unsigned char* __restrict__ axes, float* __restrict__ volume,
                              Index first_block) {
  const Brick brick(geometry, first_block + blockIdx.x, 8, 4);
  const int i = threadIdx.x % 8;
  const int j = threadIdx.x / 8 % 8;
  const int k = threadIdx.x / 64;
  const float3 d{brick.x.offset(i), brick.y.offset(j), brick.z.offset(k)};
  float sum = 0;
  each_view(geometry, brick.middle(), [&](int view, const TileProjection& view_map) {
    const float w = 1 + inner(view_map.depths, d);
    const float right = inner(view_map.columns, d) / w;
    const float below = inner(view_map.rows, d) / w;
    const float3 columns = plus(view_map.columns, -right, view_map.depths);
    const float3 rows = plus(view_map.rows, -below, view_map.depths);
    const float scale = 1 / (w - over_a_square(view_map.depths));
    const float u = view_map.column_part + right;
    const float v = view_map.row_part + below;
    const int left = max(__float2int_ru(u - scale * over_a_square(columns)), -view_map.column);
    const int last = min(__float2int_rd(u + scale * over_a_square(columns)),
                         geometry.columns - 1 - view_map.column);
    const int bottom =
        min(__float2int_rd(v + scale * over_a_square(rows)), geometry.rows - 1 - view_map.row);
    for (int r = max(__float2int_ru(v - scale * over_a_square(rows)), -view_map.row); r <= bottom;
         ++r) {
      const Index line =
          (Index{view} * geometry.rows + view_map.row + r) * geometry.columns + view_map.column;
      const float row_gap = static_cast<float>(r) - v;
      const float3 q = plus(rows, -row_gap, view_map.depths);
      for (int c = left; c <= last; ++c) {
        const float column_gap = static_cast<float>(c) - u;
        const float3 p = plus(columns, -column_gap, view_map.depths);
        const int axis = axes[line + c];
        const float p1 = axis == 0 ? p.y : p.x, p2 = axis == 2 ? p.y : p.z;
        const float q1 = axis == 0 ? q.y : q.x, q2 = axis == 2 ? q.y : q.z;
        const float factor = w * __frcp_rn(p1 * q2 - p2 * q1);
        sum = fmaf(hat((column_gap * q1 - row_gap * p1) * factor) *
                       hat((column_gap * q2 - row_gap * p2) * factor),
                   scan[line + c], sum);
      }
    }
  });
  brick.store(geometry, volume, i, j, k, sum);
}

constexpr int upright_side = 16;
constexpr int upright_depth = 16;

/// A column's rays where they pass a stack of voxels. They are numbered upwards, from `low` to
/// `high`, and voxel k lies at ray `start + k step`.
struct ColumnRays {
  const float* rays;
  int stride;
  int low;
  int high;
  float start;
  float step;

  [[nodiscard]] __device__ float at(int k) const {
    return fmaf(static_cast<float>(k), step, start);
  }

  /// Whether at most two rays lie between neighbouring voxels, and all are on the detector.
  [[nodiscard]] __device__ bool is_plain() const {
    return step < 1.999F && at(-1) >= static_cast<float>(low) &&
           at(upright_depth) <= static_cast<float>(high);
  }

  template <bool Plain>
  __device__ void add_to(float (&sums)[upright_depth], float weight) const {
    // Adding this leaves the floor in the low bits, at eight times the rate of a conversion.
    constexpr float shift = 0x1.8p23F;
    const float inverse_step = 1 / step;
    float carried = 0;
#pragma unroll
    for (int k = 0; k <= upright_depth; ++k) {
      float lower = carried;
      carried = 0;
      const auto share = [&](float value, float above) {
        const float part = __saturatef(above * inverse_step);
        lower = fmaf(1 - part, value, lower);
        carried = fmaf(part, value, carried);
      };
      if constexpr (Plain) {
        const float behind = __fadd_rd(at(k - 1), shift);
        const float count = __fadd_rd(at(k), shift) - behind;
        const float above = behind - (shift - 1) - at(k - 1);
        const int first = __float_as_int(behind) - __float_as_int(shift - 1);
        share(count > 0 ? rays[first * stride] : 0, above);
        share(count > 1 ? rays[(first + 1) * stride] : 0, above + 1);
      } else {
        const int last = min(__float2int_rd(at(k)), high);
#pragma unroll 1
        for (int r = max(__float2int_rd(at(k - 1)), low - 1); r++ < last;)
          share(rays[Index{r} * stride], static_cast<float>(r) - at(k - 1));
      }
      if (k > 0) sums[k - 1] = fmaf(weight, lower, sums[k - 1]);
    }
  }
};

/// Where no ray steps along z and columns are upright, a column's weight and the axis that it steps
/// along hold for a whole stack of voxels.
__global__ void __launch_bounds__(block_threads)
    backproject_upright_kernel(DeviceGeometry geometry, const float* __restrict__ scan,
                               const unsigned char* __restrict__ axes, float* __restrict__ volume,
                               Index first_block) {
  const Brick brick(geometry, first_block + blockIdx.x, upright_side, upright_depth);
  const int i = threadIdx.x % 8 + threadIdx.x / 128 * 8;
  const int j = threadIdx.x / 8 % upright_side;
  const float3 d{brick.x.offset(i), brick.y.offset(j), brick.z.offset(0)};
  float sums[upright_depth] = {};
  each_view(geometry, brick.middle(), [&](int view, const TileProjection& view_map) {
    const float w = 1 + inner(view_map.depths, d);
    const float right = inner(view_map.columns, d) / w;
    const float3 columns = plus(view_map.columns, -right, view_map.depths);
    const float reach = fmaxf(fabsf(columns.x), fabsf(columns.y)) /
                        (w - fmaxf(fabsf(view_map.depths.x), fabsf(view_map.depths.y)));
    const float u = view_map.column_part + right;
    const int last = min(__float2int_rd(u + reach), geometry.columns - 1 - view_map.column);
    const Index frame = Index{view} * geometry.rows * geometry.columns + view_map.column;
    for (int c = max(__float2int_ru(u - reach), -view_map.column); c <= last; ++c) {
      const float gap = static_cast<float>(c) - u;
      const bool along_x = axes[frame + c] == 0;
      const float3 normal = plus(columns, -gap, view_map.depths);
      const float offset = gap * w / (along_x ? normal.y : normal.x);
      const float weight = hat(offset);
      if (weight == 0) continue;
      // The column's rays cross the voxel's plane here, `step` rows to a voxel.
      const float3 crossing{d.x + (along_x ? 0 : offset), d.y + (along_x ? offset : 0), d.z};
      const float scale = 1 / (1 + inner(view_map.depths, crossing));
      const float v = fmaf(inner(view_map.rows, crossing), scale, view_map.row_part);
      const float step = view_map.rows.z * scale;
      const float* rays = scan + frame + c + Index{view_map.row} * geometry.columns;
      const int bottom = geometry.rows - 1 - view_map.row;
      const ColumnRays column_rays =
          step > 0 ? ColumnRays{rays, geometry.columns, -view_map.row, bottom, v, step}
                   : ColumnRays{rays, -geometry.columns, -bottom, view_map.row, -v, -step};
      column_rays.is_plain() ? column_rays.add_to<true>(sums, weight)
                             : column_rays.add_to<false>(sums, weight);
    }
  });
#pragma unroll
  for (int k = 0; k < upright_depth; ++k) brick.store(geometry, volume, i, j, k, sums[k]);
}

}  // namespace

void project_volume(const DeviceGeometry& geometry, const float* volume, float* scan,
                    const LaunchProgress& progress) {
  const Volumes shape{1, geometry.height + 2 * margin, geometry.width + 2 * margin,
                      geometry.depth + 2 * margin};
  const DeviceBuffer<float> packed(shape.size());
  tabulate_voxels(
      "turning the volume", packed.data(), shape, [=] __device__(Index, const Voxel& at) {
        const int x = at.y - margin, y = at.z - margin, z = at.x - margin;
        const bool inside = x >= 0 && x < geometry.width && y >= 0 && y < geometry.height &&
                            z >= 0 && z < geometry.depth;
        return inside ? zero_unless_finite(
                            volume[(Index{z} * geometry.height + y) * geometry.width + x])
                      : 0.0F;
      });
  launch_in_parts(
      {"projecting",
       divide_up(geometry.columns, band_columns) * divide_up(geometry.count, band_views) *
           divide_up(geometry.rows, warp_lanes),
       band_threads},
      Index{band_threads} * geometry.width, progress,
      shape.size() < Index{1} << 31 ? project_volume_kernel<int> : project_volume_kernel<Index>,
      geometry, packed.data(), scan);
}

void backproject_volume(const DeviceGeometry& geometry, bool upright, const float* scan,
                        float* volume, const LaunchProgress& progress) {
  const Volumes shape{1, geometry.count, geometry.rows, geometry.columns};
  const DeviceBuffer<float> weighted(shape.size());
  const DeviceBuffer<unsigned char> axes(shape.size());
  each_voxel(
      "weighting rays", shape,
      [=, values = weighted.data(), codes = axes.data()] __device__(Index i, const Voxel& at) {
        const Ray ray(geometry, at.z, at.y, at.x);
        values[i] = ray.length * zero_unless_finite(scan[i]);
        codes[i] = static_cast<unsigned char>(ray.axis);
      });
  if (upright) {
    return launch_in_parts({"back-projecting", Brick::count(geometry, upright_side, upright_depth)},
                           Index{block_threads} * geometry.count * 8 * upright_depth, progress,
                           backproject_upright_kernel, geometry, weighted.data(), axes.data(),
                           volume);
  }
  launch_in_parts({"back-projecting", Brick::count(geometry, 8, 4)},
                  Index{block_threads} * geometry.count * 8, progress, backproject_volume_kernel,
                  geometry, weighted.data(), axes.data(), volume);
}

}  // namespace lockstep::gpu
