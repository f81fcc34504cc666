// A thread follows the ray of one pixel, and a warp has a patch of 8 x 4, whose rays read
// neighbouring voxels from any side. Positions are in double. The caches' bandwidth bounds it.

#include "gpu/base/each.cuh"
#include "gpu/stages/images/render_volume.hpp"

namespace lockstep::gpu {
namespace {

constexpr int patch_width = 8;
constexpr int patch_height = warp_lanes / patch_width;

/// Where a ray crosses a plane, along one of its axes.
struct PlaneCrossing {
  __device__ explicit PlaneCrossing(double position) {
    cell = __double2int_rd(position);
    part = static_cast<float>(position - cell);
  }

  int cell;
  float part;
};

/// A volume as the rays meet it, with `low` all around.
struct SeenVolume {
  [[nodiscard]] __device__ float voxel(int plane, int a, int b) const {
    if (plane < 0 || plane >= rays.planes || a < 0 || a >= rays.sides[0].size || b < 0 ||
        b >= rays.sides[1].size)
      return low;
    const float value = __ldg(values + rays.front + plane * rays.stride + a * rays.sides[0].stride +
                              b * rays.sides[1].stride);
    return isfinite(value) ? value : low;
  }

  /// The value at a crossing of a plane, moved by whole voxels.
  [[nodiscard]] __device__ float sample(int plane, PlaneCrossing a, PlaneCrossing b,
                                        int a_shift = 0, int b_shift = 0) const {
    float sum = 0;
#pragma unroll
    for (int corner = 0; corner < 4; ++corner) {
      const float weight =
          (corner / 2 == 0 ? 1 - a.part : a.part) * (corner % 2 == 0 ? 1 - b.part : b.part);
      sum = fmaf(weight, voxel(plane, a.cell + a_shift + corner / 2, b.cell + b_shift + corner % 2),
                 sum);
    }
    return sum;
  }

  const float* values;
  images::ViewRays rays;
  float low;
};

/// The ray of a pixel, and the planes in which it is within a voxel of the volume.
struct PixelRay {
  __device__ PixelRay(const images::ViewRays& rays, int row, int column)
      : end(static_cast<int>(rays.planes)) {
    a_start = enter(rays.sides[0], row, column);
    b_start = enter(rays.sides[1], row, column);
  }

  /// Narrows the planes, and returns the position in plane 0.
  __device__ double enter(const images::SideAxis& axis, int row, int column) {
    const double start = axis.first + row * axis.by_row + column * axis.by_column;
    const double planes_per_voxel = 1 / (fabs(axis.by_plane) > 1e-100 ? axis.by_plane : 1e-100);
    const double one = (-1 - start) * planes_per_voxel;
    const double other = (static_cast<double>(axis.size) - start) * planes_per_voxel;
    first = max(first, __double2int_ru(fmin(one, other)));
    end = min(end, __double2int_ru(fmax(one, other)));
    return start;
  }

  int first = 0;
  int end;
  double a_start = 0;
  double b_start = 0;
};

struct GreatestOnRay {
  __device__ float operator()(const SeenVolume& seen, const PixelRay& ray) const {
    float greatest = seen.low;
    for (int plane = ray.first; plane < ray.end; ++plane) {
      const PlaneCrossing a(ray.a_start + plane * seen.rays.sides[0].by_plane);
      const PlaneCrossing b(ray.b_start + plane * seen.rays.sides[1].by_plane);
      greatest = fmaxf(greatest, seen.sample(plane, a, b));
    }
    return greatest;
  }
};

struct LightOfRay {
  __device__ float operator()(const SeenVolume& seen, const PixelRay& ray) const {
    constexpr auto clear = static_cast<float>(images::clear_level);
    constexpr auto spent = static_cast<float>(images::spent_light);
    const auto density = static_cast<float>(seen.rays.density);
    float light = 0;
    float reaching = 1;
    for (int plane = ray.first; plane < ray.end; ++plane) {
      const PlaneCrossing a(ray.a_start + plane * seen.rays.sides[0].by_plane);
      const PlaneCrossing b(ray.b_start + plane * seen.rays.sides[1].by_plane);
      const float level =
          __saturatef(((seen.sample(plane, a, b) - seen.low) / range - clear) / (1 - clear));
      if (level == 0) continue;
      const float brightness = (0.6F + 0.4F * level) * (0.2F + 0.8F * facing(seen, plane, a, b));
      const float stopped = -reaching * expm1f(-density * level * level);
      if (stopped >= reaching - spent) return fmaf(reaching - spent, brightness, light);
      light = fmaf(stopped, brightness, light);
      reaching -= stopped;
    }
    return light;
  }

  [[nodiscard]] __device__ float facing(const SeenVolume& seen, int plane, PlaneCrossing a,
                                        PlaneCrossing b) const {
    constexpr auto steepest = static_cast<float>(images::steepest_gradient);
    constexpr auto faint = static_cast<float>(images::faint_gradient);
    const auto slope = [&](int deeper, int a_shift, int b_shift) {
      const float rise = seen.sample(plane + deeper, a, b, a_shift, b_shift) -
                         seen.sample(plane - deeper, a, b, -a_shift, -b_shift);
      return 0.5F * fminf(fmaxf(rise / range, -steepest), steepest);
    };
    const images::ViewRays& rays = seen.rays;
    const float by_depth = slope(1, 0, 0);
    const float by_a = slope(0, 1, 0);
    const float by_b = slope(0, 0, 1);
    const float along = by_depth + by_a * static_cast<float>(rays.sides[0].by_plane) +
                        by_b * static_cast<float>(rays.sides[1].by_plane);
    const float size = norm4df(by_depth * static_cast<float>(rays.per_step),
                               by_a * static_cast<float>(rays.sides[0].per_step),
                               by_b * static_cast<float>(rays.sides[1].per_step), faint);
    return hypotf(along, faint) / size;
  }

  float range;
};

template <class Follow>
void draw_rays(const SeenVolume& seen, Follow follow, float* picture) {
  const Index side = seen.rays.side;
  const Index across = divide_up(side, patch_width);
  each("casting rays", across * divide_up(side, patch_height) * warp_lanes,
       [=] __device__(Index thread) {
         const Index patch = thread / warp_lanes;
         const auto lane = static_cast<int>(thread % warp_lanes);
         const int row = static_cast<int>(patch / across) * patch_height + lane / patch_width;
         const int column = static_cast<int>(patch % across) * patch_width + lane % patch_width;
         if (row < side && column < side)
           picture[row * side + column] = follow(seen, PixelRay(seen.rays, row, column));
       });
}

}  // namespace

void draw_maximum(const float* volume, const images::ViewRays& rays, float low, float* picture) {
  draw_rays({volume, rays, low}, GreatestOnRay{}, picture);
}

void draw_shaded(const float* volume, const images::ViewRays& rays, float low, float high,
                 float* picture) {
  draw_rays({volume, rays, low}, LightOfRay{high - low}, picture);
}

}  // namespace lockstep::gpu
