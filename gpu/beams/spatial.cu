// Cones, tilted detectors and vectors, where rays cross slices.
//
// Forward, a thread has one ray and a warp 32 rows of one column. The volume is repacked with z as
// its fastest axis, so a warp's four reads of a step each touch one or two cache lines. Blocks go
// through all views of a band of rows, whose slices then stay in L2.
//
// For FDK a thread holds 16 voxels along z, which share their column and their weight in each view.
// Both are bound by L1 and the issue rate together.

#include "gpu/beams/rays.cuh"
#include "gpu/each.cuh"

namespace lockstep::gpu {
namespace {

constexpr int band_columns = block_threads / warp_lanes;

__device__ float mix(float a, float b, float part) { return fmaf(part, b - a, a); }

__global__ void __launch_bounds__(block_threads)
    project_volume_kernel(DeviceRig rig, const float* __restrict__ packed, float* __restrict__ scan,
                          Index first_block) {
  const Index block = first_block + blockIdx.x;
  const int tiles = (rig.columns + band_columns - 1) / band_columns;
  const int column = static_cast<int>(block % tiles) * band_columns + threadIdx.x / warp_lanes;
  const int view = static_cast<int>(block / tiles % rig.count);
  const int row =
      static_cast<int>(block / tiles / rig.count) * warp_lanes + threadIdx.x % warp_lanes;
  const bool exists = column < rig.columns && row < rig.rows;

  const Ray ray(rig, view, row, column);
  const int x_stride = rig.depth + 2 * margin;
  const int y_stride = x_stride * (rig.width + 2 * margin);
  int first = 0;
  int end = !exists ? 0 : ray.axis == 0 ? rig.width : ray.axis == 1 ? rig.height : rig.depth;
  const Crossing far(ray, ray.axis == 1 ? 0 : 1, ray.axis == 1 ? rig.width : rig.height, first,
                     end);
  const Crossing near(ray, ray.axis == 2 ? 0 : 2, ray.axis == 2 ? rig.width : rig.depth, first,
                      end);
  const int far_stride = ray.axis == 1 ? x_stride : y_stride;
  const int plane_stride = ray.axis == 0 ? x_stride : ray.axis == 1 ? y_stride : 1;
  // The rays of a warp enter the volume in different planes, and must read the same one together.
  int together = first < end ? first : 1 << 30;
  for (int lanes = warp_lanes / 2; lanes > 0; lanes /= 2)
    together = min(together, __shfl_xor_sync(~0U, together, lanes));

  float sum = 0;
  const auto walk = [&](int near_stride) {
    long long a = far.at(together);
    long long b = near.at(together);
    const long long a_step = far.step();
    const long long b_step = near.step();
    const float* plane = packed + Index{together + margin} * plane_stride;
#pragma unroll 4
    for (int k = together; k < end; ++k, a += a_step, b += b_step, plane += plane_stride) {
      const float* corner =
          plane + Index{whole_of(a)} * far_stride + Index{whole_of(b)} * near_stride;
      const float* other = corner + far_stride;
      const float part = fraction_of(b);
      if (k >= first)
        sum += mix(mix(corner[0], corner[near_stride], part),
                   mix(other[0], other[near_stride], part), fraction_of(a));
    }
  };
  if (first < end && ray.axis < 2) walk(1);
  if (first < end && ray.axis == 2) walk(x_stride);
  if (exists) scan[(Index{view} * rig.rows + row) * rig.columns + column] = ray.length * sum;
}

/// The voxels of a block whose tile has those sides; blocks go through x, then y, then z.
struct Brick {
  __device__ Brick(const DeviceRig& rig, Index block, int side, int deep)
      : x(static_cast<int>(block % ((rig.width + side - 1) / side)), side, rig.width),
        y(static_cast<int>(block / ((rig.width + side - 1) / side) %
                           ((rig.height + side - 1) / side)),
          side, rig.height),
        z(static_cast<int>(block / ((rig.width + side - 1) / side) /
                           ((rig.height + side - 1) / side)),
          deep, rig.depth) {}

  static Index count(const DeviceRig& rig, int side, int deep) {
    return divide_up(rig.width, side) * divide_up(rig.height, side) * divide_up(rig.depth, deep);
  }

  [[nodiscard]] __device__ beams::Vec middle() const {
    return {x.middle(), y.middle(), z.middle()};
  }

  __device__ void store(const DeviceRig& rig, float* volume, int i, int j, int k,
                        float value) const {
    if (i < x.count && j < y.count && k < z.count)
      volume[(Index{z.first + k} * rig.height + y.first + j) * rig.width + x.first + i] = value;
  }

  Stretch x;
  Stretch y;
  Stretch z;
};

__device__ float inner(float3 a, float3 b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }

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
    gather_volume_kernel(DeviceRig rig, const float* __restrict__ scan,
                         const unsigned char* __restrict__ axes, float* __restrict__ volume,
                         Index first_block) {
  const Brick brick(rig, first_block + blockIdx.x, 8, 4);
  const int i = threadIdx.x % 8;
  const int j = threadIdx.x / 8 % 8;
  const int k = threadIdx.x / 64;
  const float3 d{brick.x.offset(i), brick.y.offset(j), brick.z.offset(k)};
  float sum = 0;
  each_view(rig, brick.middle(), [&](int view, const Outlook& o) {
    const float w = 1 + inner(o.depths, d);
    const float right = inner(o.columns, d) / w;
    const float below = inner(o.rows, d) / w;
    const float3 columns = plus(o.columns, -right, o.depths);
    const float3 rows = plus(o.rows, -below, o.depths);
    const float scale = 1 / (w - over_a_square(o.depths));
    const float u = o.column_part + right;
    const float v = o.row_part + below;
    const int left = max(__float2int_ru(u - scale * over_a_square(columns)), -o.column);
    const int last =
        min(__float2int_rd(u + scale * over_a_square(columns)), rig.columns - 1 - o.column);
    const int bottom = min(__float2int_rd(v + scale * over_a_square(rows)), rig.rows - 1 - o.row);
    for (int r = max(__float2int_ru(v - scale * over_a_square(rows)), -o.row); r <= bottom; ++r) {
      const Index line = (Index{view} * rig.rows + o.row + r) * rig.columns + o.column;
      const float row_gap = static_cast<float>(r) - v;
      const float3 q = plus(rows, -row_gap, o.depths);
      for (int c = left; c <= last; ++c) {
        const float column_gap = static_cast<float>(c) - u;
        const float3 p = plus(columns, -column_gap, o.depths);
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
  brick.store(rig, volume, i, j, k, sum);
}

constexpr int smear_side = 16;
constexpr int smear_depth = 16;

/// A coordinate, kept within one pixel of the detector, as a cell and a fraction.
struct Cell {
  __device__ Cell(float place, float least, float most) {
    constexpr float rounder = 0x1.8p23F;  // After it is added, the low bits are the floor.
    const float kept = fminf(fmaxf(place, least), most);
    const float floored = __fadd_rd(kept, rounder);
    whole = __float_as_int(floored) - __float_as_int(rounder);
    part = kept - (floored - rounder);
  }

  int whole;
  float part;
};

/// Each frame of `framed` has one row and column of zeros before it, and two after.
template <bool Upright>
__global__ void __launch_bounds__(block_threads)
    smear_kernel(DeviceRig rig, const float* __restrict__ framed, float* __restrict__ volume,
                 Index first_block) {
  const Brick brick(rig, first_block + blockIdx.x, smear_side, smear_depth);
  const int i = threadIdx.x % 8 + threadIdx.x / 128 * 8;
  const int j = threadIdx.x / 8 % smear_side;
  const float3 d{brick.x.offset(i), brick.y.offset(j), brick.z.offset(0)};
  const int pitch = rig.columns + 3;
  const auto magnification = static_cast<float>(rig.magnification);
  float sums[smear_depth] = {};
  each_view(rig, brick.middle(), [&](int view, const Outlook& o) {
    const float scale = 1 / (1 + inner(o.depths, d));
    const float nearness = scale / (o.depth * magnification);
    const float weight = nearness * nearness;
    const float u = fmaf(inner(o.columns, d), scale, o.column_part);
    const float v = fmaf(inner(o.rows, d), scale, o.row_part);
    const float u_step = Upright ? 0 : o.columns.z * scale;
    const float v_step = o.rows.z * scale;
    const auto left = static_cast<float>(-1 - o.column),
               right = static_cast<float>(rig.columns - o.column);
    const auto top = static_cast<float>(-1 - o.row), bottom = static_cast<float>(rig.rows - o.row);
    const float* frame = framed + (Index{view} * (rig.rows + 3) + o.row + 1) * pitch + o.column + 1;
#pragma unroll
    for (int k = 0; k < smear_depth; ++k) {
      const Cell column(Upright ? u : fmaf(static_cast<float>(k), u_step, u), left, right);
      const Cell row(fmaf(static_cast<float>(k), v_step, v), top, bottom);
      const float* above = frame + column.whole + Index{row.whole} * pitch;
      const float* below = above + pitch;
      sums[k] = fmaf(
          weight,
          mix(mix(above[0], above[1], column.part), mix(below[0], below[1], column.part), row.part),
          sums[k]);
    }
  });
#pragma unroll
  for (int k = 0; k < smear_depth; ++k) brick.store(rig, volume, i, j, k, sums[k]);
}

}  // namespace

void project_volume(const DeviceRig& rig, const float* volume, float* scan, const Pace& pace) {
  const Volumes shape{1, rig.height + 2 * margin, rig.width + 2 * margin, rig.depth + 2 * margin};
  const DeviceBuffer<float> packed(shape.size());
  tabulate_places(
      "turning the volume", packed.data(), shape, [=] __device__(Index, const Place& at) {
        const int x = at.y - margin, y = at.z - margin, z = at.x - margin;
        const bool inside =
            x >= 0 && x < rig.width && y >= 0 && y < rig.height && z >= 0 && z < rig.depth;
        return inside ? zero_unless_finite(volume[(Index{z} * rig.height + y) * rig.width + x])
                      : 0.0F;
      });
  launch_in_parts({"projecting", divide_up(rig.columns, band_columns) * rig.count *
                                     divide_up(rig.rows, warp_lanes)},
                  Index{block_threads} * rig.width, pace, project_volume_kernel, rig, packed.data(),
                  scan);
}

void gather_volume(const DeviceRig& rig, const float* scan, float* volume, const Pace& pace) {
  const Volumes shape{1, rig.count, rig.rows, rig.columns};
  const DeviceBuffer<float> weighted(shape.size());
  const DeviceBuffer<unsigned char> axes(shape.size());
  each_place(
      "weighting rays", shape,
      [=, values = weighted.data(), codes = axes.data()] __device__(Index i, const Place& at) {
        const Ray ray(rig, at.z, at.y, at.x);
        values[i] = ray.length * zero_unless_finite(scan[i]);
        codes[i] = static_cast<unsigned char>(ray.axis);
      });
  launch_in_parts({"back-projecting", Brick::count(rig, 8, 4)},
                  Index{block_threads} * rig.count * 8, pace, gather_volume_kernel, rig,
                  weighted.data(), axes.data(), volume);
}

void smear_volume(const DeviceRig& rig, bool upright, const float* scan, float* volume,
                  const Pace& pace) {
  const Volumes shape{1, rig.count, rig.rows + 3, rig.columns + 3};
  const DeviceBuffer<float> framed(shape.size());
  tabulate_places("framing views", framed.data(), shape, [=] __device__(Index, const Place& at) {
    const bool inside = at.x > 0 && at.x <= rig.columns && at.y > 0 && at.y <= rig.rows;
    return inside ? zero_unless_finite(
                        scan[(Index{at.z} * rig.rows + at.y - 1) * rig.columns + at.x - 1])
                  : 0.0F;
  });
  launch_in_parts({"back-projecting", Brick::count(rig, smear_side, smear_depth)},
                  Index{block_threads} * smear_depth * rig.count, pace,
                  upright ? smear_kernel<true> : smear_kernel<false>, rig, framed.data(), volume);
}

}  // namespace lockstep::gpu
