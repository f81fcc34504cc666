// FDK's back projection from a curved detector. A thread has 16 voxels along z, which share their
// column and their weight in each view. Those are found in double, and the rows in float from that
// of the lowest voxel.

#include "gpu/operators/rays.cuh"
#include "gpu/operators/voxel_stacks.cuh"
#include "gpu/stages/ct/fdk_backproject.hpp"

namespace lockstep::gpu {
namespace {

constexpr int fdk_arc_stack = 16;

/// Adds one view to a stack of voxels.
struct ArcInterpolation {
  __device__ void operator()(int view, const Voxel& lowest, int count,
                             float (&sums)[fdk_arc_stack]) const {
    const ArcView& v = arc.views[view];
    const Vec way{lowest.x - v.source.x, lowest.y - v.source.y, 0};
    const double column = arc.center + atan2(way.dot(v.aside), way.dot(v.ahead)) / arc.step;
    if (!(column > -1 && column < columns)) return;
    const int left = __double2int_rd(column);
    const auto across = static_cast<float>(column - left);
    const double inverse_run = rsqrt(way.dot(way));
    const auto weight = static_cast<float>(power(arc.source_distance * inverse_run));
    const auto in_row = [&](int row) {
      if (row < 0 || row >= rows) return 0.0F;
      const float* line = scan + (Index{view} * rows + row) * columns;
      return (1 - across) * (left >= 0 ? zero_unless_finite(line[left]) : 0) +
             across * (left + 1 < columns ? zero_unless_finite(line[left + 1]) : 0);
    };
    if (arc.planar) {
#pragma unroll
      for (int k = 0; k < fdk_arc_stack; ++k) sums[k] = fmaf(weight, in_row(lowest.z + k), sums[k]);
      return;
    }
    const double per_rise = 1 / v.row_rise;
    const double row = ((lowest.z - v.source.z) * inverse_run - v.rise) * per_rise;
    const int base = __double2int_rd(fmin(fmax(row, -1e6), 1e6));
    const auto start = static_cast<float>(row - base);
    const auto step = static_cast<float>(inverse_run * per_rise);
#pragma unroll
    for (int k = 0; k < fdk_arc_stack; ++k) {
      if (k >= count) break;
      const float place = fminf(fmaxf(fmaf(static_cast<float>(k), step, start), -4e6F), 4e6F);
      const int top = __float2int_rd(place);
      const float down = place - static_cast<float>(top);
      sums[k] =
          fmaf(weight, (1 - down) * in_row(base + top) + down * in_row(base + top + 1), sums[k]);
    }
  }

  Arc arc;
  const float* scan;
  int rows;
  int columns;
};

}  // namespace

void backproject_fdk_arc(const DeviceGeometry& geometry, const float* scan, float* volume,
                         const LaunchProgress& progress) {
  sum_views_by_stacks<fdk_arc_stack>(
      geometry, volume, progress,
      ArcInterpolation{geometry.arc, scan, geometry.rows, geometry.columns});
}

}  // namespace lockstep::gpu
