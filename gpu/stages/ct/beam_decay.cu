#include "gpu/base/each.cuh"
#include "gpu/stages/ct/beam_decay.hpp"

namespace lockstep::gpu {

/// A thread sums one strip of one view, in the CPU's order.
void average_strips(Scan scan, const StripOfRow* strips, Index count, double* means) {
  each("averaging strips", count * scan.views, [=] __device__(Index i) {
    const StripOfRow strip = strips[i / scan.views];
    const float* first = scan.values + i % scan.views * scan.rows * scan.columns + strip.first;
    double sum = 0;
    for (Index k = 0; k < strip.count; ++k) sum += zero_unless_finite(first[k * strip.step]);
    means[i] = sum / static_cast<double>(strip.count);
  });
}

void subtract_from_views(Scan scan, const float* levels, float* out) {
  tabulate_voxels(
      "levelling views", out, {1, scan.views, scan.rows, scan.columns},
      [=] __device__(Index i, const Voxel& at) { return scan.values[i] - levels[at.z]; });
}

}  // namespace lockstep::gpu
