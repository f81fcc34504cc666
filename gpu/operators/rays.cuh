#pragma once

#include "gpu/base/launch.cuh"
#include "gpu/operators/projector.hpp"

// The geometry that the projectors share. Rays and tiles are located in double. Along a ray
// positions are in fixed point, and within a tile in float, so neither loses digits in a large
// volume.
namespace lockstep::gpu {

/// Voxels of zeros around a packed volume.
constexpr int margin = 2;

__device__ inline float hat(float offset) { return __saturatef(1 - fabsf(offset)); }

__device__ inline void add_scaled(float4& sum, float weight, float4 value) {
  sum = {fmaf(weight, value.x, sum.x), fmaf(weight, value.y, sum.y), fmaf(weight, value.z, sum.z),
         fmaf(weight, value.w, sum.w)};
}

struct Ray {
  template <bool Curved = false>
  __device__ Ray(const DeviceGeometry& geometry, int view, int row, int column,
                 std::bool_constant<Curved> /*shape*/ = {}) {
    if constexpr (Curved) {
      const ArcView& v = geometry.arc.views[view];
      const double angle = (column - geometry.arc.center) * geometry.arc.step;
      pixel = v.source;
      along = v.ahead * cos(angle) + v.aside * sin(angle);
      along.z = v.rise + row * v.row_rise;
    } else {
      const ct::ViewVectors& v = geometry.views[view];
      pixel = v.corner + v.across * column + v.down * row;
      along = geometry.divergent ? pixel - v.source : v.source;
    }
    axis = fabs(along.y) > ct::steeper * fabs(along.x) ? 1 : 0;
    if (fabs(along.z) > ct::steeper * fabs(part(along, axis))) axis = 2;
    length = static_cast<float>(geometry.voxel * sqrt(along.dot(along)) / fabs(part(along, axis)));
  }

  __device__ static double part(Vec v, int of) { return of == 0 ? v.x : of == 1 ? v.y : v.z; }

  Vec pixel;  ///< A point of the ray: its pixel, or with a curved detector the source.
  Vec along;
  int axis;      ///< The axis that the ray steps along.
  float length;  ///< The length of a step.
};

/// A ray's position along an axis that it does not step along.
struct Crossing {
  /// Narrows the planes to those where the ray is less than a voxel outside.
  __device__ Crossing(const Ray& ray, int axis, int size, int& first, int& end)
      : slope(Ray::part(ray.along, axis) / Ray::part(ray.along, ray.axis)),
        start(Ray::part(ray.pixel, axis) - slope * Ray::part(ray.pixel, ray.axis)) {
    const double inverse_slope = 1 / (fabs(slope) > 1e-100 ? slope : 1e-100);
    const double enters = (-1 - start) * inverse_slope;
    const double leaves = (size - start) * inverse_slope;
    first = max(first, __double2int_ru(fmin(enters, leaves)));
    end = min(end, __double2int_ru(fmax(enters, leaves)));
  }

  /// The position in a plane, with 32 bits after the point, counted from the margin's start.
  [[nodiscard]] __device__ long long at(int plane) const {
    return __double2ll_rn((start + margin + plane * slope) * 0x1p32);
  }
  [[nodiscard]] __device__ long long step() const { return __double2ll_rn(slope * 0x1p32); }

  double slope;
  double start;
};

__device__ inline int whole_of(long long position) { return static_cast<int>(position >> 32); }

__device__ inline float fraction_of(long long position) {
  return __uint_as_float(__funnelshift_r(static_cast<unsigned>(position), 0x7fU, 9)) - 1;
}

/// A projection matrix about a tile's middle. A voxel at d from there, with w = 1 + depths . d,
/// falls on column + column_part + columns . d / w, and is w depth from the source.
struct alignas(16) TileProjection {
  TileProjection() = default;

  __device__ TileProjection(const ProjectionMatrix& view, Vec middle) {
    const double w = view.depths.dot(middle) + view.depth;
    const double scale = 1 / w;
    const double c = (view.columns.dot(middle) + view.column) * scale;
    const double r = (view.rows.dot(middle) + view.row) * scale;
    const auto single = [&](Vec v) {
      return float3{static_cast<float>(v.x * scale), static_cast<float>(v.y * scale),
                    static_cast<float>(v.z * scale)};
    };
    const auto whole = [](double value) { return __double2int_rn(fmin(fmax(value, -1e6), 1e6)); };
    columns = single(view.columns - view.depths * c);
    rows = single(view.rows - view.depths * r);
    depths = single(view.depths);
    column = whole(c);
    row = whole(r);
    column_part = static_cast<float>(c - column);
    row_part = static_cast<float>(r - row);
    depth = static_cast<float>(w);
  }

  float3 columns;
  float column_part;
  float3 depths;
  int column;
  float3 rows;
  float row_part;
  int row;
  float depth;
};

/// A block's voxels along one axis. Its middle is that of the part inside the volume, which is all
/// that is known to lie before the source.
struct TileSpan {
  __device__ TileSpan(int tile, int side, int size)
      : first(tile * side), count(min(side, size - first)) {}

  [[nodiscard]] __device__ double middle() const { return first + (count - 1) / 2.0; }
  [[nodiscard]] __device__ float offset(int i) const {
    return static_cast<float>(min(i, count - 1)) - static_cast<float>(count - 1) / 2;
  }

  int first;
  int count;
};

/// The voxels of a block whose tile has those sides; blocks go through x, then y, then z.
struct Brick {
  __device__ Brick(const DeviceGeometry& geometry, Index block, int side, int deep)
      : x(static_cast<int>(block % ((geometry.width + side - 1) / side)), side, geometry.width),
        y(static_cast<int>(block / ((geometry.width + side - 1) / side) %
                           ((geometry.height + side - 1) / side)),
          side, geometry.height),
        z(static_cast<int>(block / ((geometry.width + side - 1) / side) /
                           ((geometry.height + side - 1) / side)),
          deep, geometry.depth) {}

  static Index count(const DeviceGeometry& geometry, int side, int deep) {
    return divide_up(geometry.width, side) * divide_up(geometry.height, side) *
           divide_up(geometry.depth, deep);
  }

  [[nodiscard]] __device__ Vec middle() const { return {x.middle(), y.middle(), z.middle()}; }

  /// A voxel of the brick, or null if it lies outside the volume.
  __device__ float* voxel(const DeviceGeometry& geometry, float* volume, int i, int j,
                          int k) const {
    if (i >= x.count || j >= y.count || k >= z.count) return nullptr;
    return volume + (Index{z.first + k} * geometry.height + y.first + j) * geometry.width +
           x.first + i;
  }

  TileSpan x;
  TileSpan y;
  TileSpan z;
};

__device__ inline float inner(float3 a, float3 b) {
  return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

__device__ inline float3 magnitudes(float3 v) { return {fabsf(v.x), fabsf(v.y), fabsf(v.z)}; }

__device__ inline float mix(float a, float b, float part) { return fmaf(part, b - a, a); }

/// Calls `body` with each view and what `prepare` makes of its projection matrix, which one thread
/// works out for the block. All of a block's threads must call this together.
template <int Unrolled = 1, class Prepare, class Body>
__device__ void each_view(const DeviceGeometry& geometry, Prepare prepare, Body body) {
  using View = decltype(prepare(*geometry.matrices));
  constexpr int together = 64;
  __shared__ View prepared[together];
  for (int first = 0; first < geometry.count; first += together) {
    const int count = min(together, geometry.count - first);
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count)
      prepared[threadIdx.x] = prepare(geometry.matrices[first + threadIdx.x]);
    __syncthreads();
#pragma unroll Unrolled
    for (int i = 0; i < count; ++i) body(first + i, prepared[i]);
  }
}

__device__ inline auto projection_about(Vec middle) {
  return [middle](const ProjectionMatrix& view) { return TileProjection(view, middle); };
}

/// A position below 2^22 in magnitude, split at eight times the rate of a conversion.
struct SplitPosition {
  static constexpr float rounder = 0x1.8p23F;  ///< After it is added, the low bits are the floor.

  __device__ explicit SplitPosition(float place) {
    const float floored = __fadd_rd(place, rounder);
    bits = __float_as_uint(floored);
    whole = __float_as_int(floored) - __float_as_int(rounder);
    floor = floored - rounder;
    part = place - floor;
  }

  /// base + whole stride, in one instruction where `base` is that of many positions.
  [[nodiscard]] __device__ int steps_from(int base, int stride) const {
    return static_cast<int>(bits * stride + opaque(base - __float_as_uint(rounder) * stride));
  }

  unsigned bits;
  int whole;
  float floor;
  float part;
};

/// An index, or `last` if it lies before 0 or beyond that. Zeros from `last` on serve both ends.
__device__ inline unsigned or_last(int index, int last) {
  return min(static_cast<unsigned>(index), static_cast<unsigned>(last));
}

}  // namespace lockstep::gpu
