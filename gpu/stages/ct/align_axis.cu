// Neighbouring threads read neighbouring pixels, so memory bandwidth bounds the kernel.

#include "gpu/base/each.cuh"
#include "gpu/stages/ct/align_axis.hpp"

namespace lockstep::gpu {

void rotate_views(Scan scan, ViewRotation turn, float* out) {
  tabulate_voxels(
      "turning views", out, {1, scan.views, scan.rows, scan.columns},
      [=] __device__(Index, const Voxel& at) {
        const double u = at.x - turn.center;
        const double v = static_cast<double>(turn.first_row + at.y) - turn.center_row;
        const double x = fmin(fmax(turn.center + turn.cosine * u + turn.across * v, 0.0),
                              static_cast<double>(scan.columns - 1));
        const double y = fmin(fmax(turn.center_row + turn.cosine * v - turn.down * u,
                                   static_cast<double>(turn.first_row)),
                              static_cast<double>(turn.first_row + scan.rows - 1));
        const auto left = static_cast<Index>(x);
        const Index top = static_cast<Index>(y) - turn.first_row;
        const float* upper = scan.values + (at.z * scan.rows + top) * scan.columns + left;
        const float* lower = top + 1 < scan.rows ? upper + scan.columns : upper;
        const int next = left + 1 < scan.columns ? 1 : 0;
        const auto rightwards = static_cast<float>(x - floor(x));
        const auto downwards = static_cast<float>(y - floor(y));
        return (1 - downwards) * ((1 - rightwards) * upper[0] + rightwards * upper[next]) +
               downwards * ((1 - rightwards) * lower[0] + rightwards * lower[next]);
      });
}

}  // namespace lockstep::gpu
