// Joseph's projector for cones, tilted detectors and vectors, where rays cross slices.
//
// A warp has 32 rows of one column. The volume is repacked with z as its fastest axis, so each of a
// step's reads touches one or two cache lines. A block has neighbouring columns and views and keeps
// in step, so that L1 serves most reads. L1's bandwidth and the issue rate bound it.

#include <climits>

#include "gpu/base/each.cuh"
#include "gpu/operators/rays.cuh"

namespace lockstep::gpu {
namespace {

constexpr int band_columns = 4;
constexpr int band_views = 4;
constexpr int band_threads = band_columns * band_views * warp_lanes;
constexpr int views_in_turn = 32;
constexpr int planes_together = 32;

struct BandPlace {
  int view;
  int row;
  int column;
};

/// The thread's first ray, in a block that has so many views and rows.
__device__ BandPlace band_place(const DeviceGeometry& geometry, Index block, int views, int rows) {
  const int tiles = (geometry.columns + band_columns - 1) / band_columns;
  const int groups = (geometry.count + views - 1) / views;
  const int warp = threadIdx.x / warp_lanes;
  // Blocks that run together have a few columns of many views, which cross the same voxels.
  const int run = views_in_turn / views;
  const auto in_band = static_cast<int>(block % (Index{tiles} * groups));
  const int first_group = in_band / (tiles * run) * run;
  const int own_groups = min(run, groups - first_group);
  const int own = in_band - first_group * tiles;
  return {(first_group + own % own_groups) * views + warp / band_columns,
          static_cast<int>(block / tiles / groups * rows + threadIdx.x % warp_lanes),
          own / own_groups * band_columns + warp % band_columns};
}

Index band_blocks(const DeviceGeometry& geometry, int views, int rows) {
  return divide_up(geometry.columns, band_columns) * divide_up(geometry.count, views) *
         divide_up(geometry.rows, rows);
}

/// `Offset` must hold the packed volume's size.
template <class Offset, bool Curved>
__global__ void __launch_bounds__(band_threads)
    project_volume_kernel(DeviceGeometry geometry, const float* __restrict__ packed,
                          float* __restrict__ scan, Index first_block) {
  const auto [view, row, column] =
      band_place(geometry, first_block + blockIdx.x, band_views, warp_lanes);
  const bool exists = column < geometry.columns && row < geometry.rows && view < geometry.count;

  const Ray ray(geometry, min(view, geometry.count - 1), row, column, std::bool_constant<Curved>());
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
      const float* one = opaque(packed + corner);
      const float* other = opaque(one + far_stride);
      const float part = fraction_of(b);
      sum += mix(mix(__ldg(one), __ldg(one + near_stride), part),
                 mix(__ldg(other), __ldg(other + near_stride), part), fraction_of(a));
    }
  };
  for (int until = planes_together; __syncthreads_or(first < end); until += planes_together)
    ray.axis < 2 ? walk(min(until, end), 1) : walk(min(until, end), x_stride);
  if (exists)
    scan[(Index{view} * geometry.rows + row) * geometry.columns + column] = ray.length * sum;
}

constexpr int upright_rays = 4;
constexpr int upright_views = block_threads / warp_lanes / band_columns;

/// Calls `body` with the least and the greatest bit of `rays` as constants, since registers cannot
/// be indexed.
template <int First = 0, int Last = upright_rays - 1, class Body>
__device__ __forceinline__ void with_span_of(unsigned rays, Body body) {
  if constexpr (First < Last) {
    if ((rays >> First & 1) == 0) return with_span_of<First + 1, Last>(rays, body);
    if ((rays >> Last & 1) == 0) return with_span_of<First, Last - 1>(rays, body);
  }
  body(std::integral_constant<int, First>(), std::integral_constant<int, Last>());
}

/// The rays of an upright column cross each plane on one vertical line, so a thread has four of
/// them, which share all but their z. `packed` has each voxel with its rise to the next slice.
/// With `Sparing`, a warp leaves out its runs of 32 rows while they are outside the volume. That
/// costs a tenth if they never are.
template <bool Curved, bool Sparing>
__global__ void __launch_bounds__(block_threads, 2)
    project_upright_kernel(DeviceGeometry geometry, const float2* __restrict__ packed,
                           float* __restrict__ scan, Index first_block) {
  const auto [view, top, column] =
      band_place(geometry, first_block + blockIdx.x, upright_views, upright_rays * warp_lanes);
  const bool exists = column < geometry.columns && view < geometry.count;
  const auto ray_at = [&, view = view, top = top, column = column](int k) {
    return Ray(geometry, min(view, geometry.count - 1),
               min(top + k * warp_lanes, geometry.rows - 1), column, std::bool_constant<Curved>());
  };
  const Ray topmost = ray_at(0);
  const bool along_x = topmost.axis == 0;
  int enters = 0;
  int leaves = !exists ? 0 : along_x ? geometry.width : geometry.height;
  const Crossing far(topmost, along_x ? 1 : 0, along_x ? geometry.height : geometry.width, enters,
                     leaves);

  // For each of a thread's rays, the warp takes the planes in which one of those is inside.
  int first = INT_MAX;
  int end = 0;
  int from[upright_rays];
  int to[upright_rays];
  long long z[upright_rays];
  long long z_step[upright_rays];
#pragma unroll
  for (int k = 0; k < upright_rays; ++k) {
    from[k] = enters;
    to[k] = top + k * warp_lanes < geometry.rows ? leaves : 0;
    const Crossing rise(ray_at(k), 2, geometry.depth, from[k], to[k]);
    if (from[k] >= to[k]) from[k] = INT_MAX, to[k] = 0;
    first = min(first, from[k]);
    end = max(end, to[k]);
    z[k] = rise.at(0);
    z_step[k] = rise.step();
  }
  for (int step = warp_lanes / 2; step > 0; step /= 2) {
    first = min(first, __shfl_xor_sync(~0U, first, step));
    end = max(end, __shfl_xor_sync(~0U, end, step));
  }
  first = min(first, end);
#pragma unroll
  for (int k = 0; k < upright_rays; ++k) z[k] += first * z_step[k];

  const int x_stride = geometry.depth + 2 * margin;
  const int y_stride = x_stride * (geometry.width + 2 * margin);
  const int far_stride = along_x ? y_stride : x_stride;
  const int plane_stride = along_x ? x_stride : y_stride;
  const long long a_step = far.step();
  long long a = far.at(first);
  int plane = (first + margin) * plane_stride;
  float sums[upright_rays] = {};
  for (int until = planes_together; __syncthreads_or(first < end); until += planes_together) {
    const int stop = min(until, end);
    unsigned rays = 0;
#pragma unroll
    for (int k = 0; k < upright_rays; ++k)
      rays |= !Sparing || __any_sync(~0U, from[k] < stop && to[k] > first) ? 1U << k : 0;
    with_span_of(rays, [&](auto lowest, auto highest) {
#pragma unroll
      for (int k = 0; k < upright_rays; ++k) {
        if (k < lowest || k > highest) z[k] += max(stop - first, 0) * z_step[k];
      }
#pragma unroll 4
      for (; first < stop; ++first, a += a_step, plane += plane_stride) {
        const float2* one = opaque(packed + (plane + whole_of(a) * far_stride));
        const float2* other = opaque(one + far_stride);
        const float other_weight = fraction_of(a);
        const float one_weight = 1 - other_weight;
#pragma unroll
        for (int k = lowest; k <= highest; ++k) {
          const unsigned slice = or_last(whole_of(z[k]), geometry.depth + margin);
          const float2 p = __ldg(one + slice);
          const float2 q = __ldg(other + slice);
          const float part = fraction_of(z[k]);
          sums[k] = fmaf(one_weight, fmaf(part, p.y, p.x),
                         fmaf(other_weight, fmaf(part, q.y, q.x), sums[k]));
          z[k] += z_step[k];
        }
      }
    });
  }
#pragma unroll
  for (int k = 0; k < upright_rays; ++k) {
    if (const int row = top + k * warp_lanes; exists && row < geometry.rows)
      scan[(Index{view} * geometry.rows + row) * geometry.columns + column] =
          ray_at(k).length * sums[k];
  }
}

/// A voxel of the volume with its margin.
__device__ float turned_voxel(const DeviceGeometry& geometry, const float* volume, int x, int y,
                              int z) {
  x -= margin, y -= margin, z -= margin;
  const bool inside =
      x >= 0 && x < geometry.width && y >= 0 && y < geometry.height && z >= 0 && z < geometry.depth;
  return inside ? zero_unless_finite(volume[(Index{z} * geometry.height + y) * geometry.width + x])
                : 0.0F;
}

}  // namespace

void project_volume(const DeviceGeometry& geometry, const float* volume, float* scan,
                    const LaunchProgress& progress) {
  const Volumes shape{1, geometry.height + 2 * margin, geometry.width + 2 * margin,
                      geometry.depth + 2 * margin};

  const bool small = shape.size() < Index{1} << 31;
  const bool curved = geometry.arc.views != nullptr;
  constexpr int rows = upright_rays * warp_lanes;
  if (geometry.upright && small && geometry.rows > warp_lanes) {
    const bool sparing =
        geometry.depth < 2 * rows || 7 * rows * divide_up(geometry.rows, rows) > 8 * geometry.rows;
    auto kernel =
        sparing ? project_upright_kernel<false, true> : project_upright_kernel<false, false>;
    if (curved) kernel = project_upright_kernel<true, true>;
    const DeviceBuffer<float2> packed(shape.size());
    tabulate_voxels(
        "turning the volume", packed.data(), shape, [=] __device__(Index, const Voxel& at) {
          const float value = turned_voxel(geometry, volume, at.y, at.z, at.x);
          return float2{value, turned_voxel(geometry, volume, at.y, at.z, at.x + 1) - value};
        });
    return launch_in_parts({"projecting", band_blocks(geometry, upright_views, rows)},
                           Index{block_threads} * upright_rays * geometry.width, progress, kernel,
                           geometry, packed.data(), scan);
  }
  const DeviceBuffer<float> packed(shape.size());
  tabulate_voxels("turning the volume", packed.data(), shape,
                  [=] __device__(Index, const Voxel& at) {
                    return turned_voxel(geometry, volume, at.y, at.z, at.x);
                  });
  auto kernel = small ? project_volume_kernel<int, false> : project_volume_kernel<Index, false>;
  if (curved)
    kernel = small ? project_volume_kernel<int, true> : project_volume_kernel<Index, true>;
  launch_in_parts({"projecting", band_blocks(geometry, band_views, warp_lanes), band_threads},
                  Index{band_threads} * geometry.width, progress, kernel, geometry, packed.data(),
                  scan);
}

}  // namespace lockstep::gpu
