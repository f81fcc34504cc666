// A thread follows one detector pixel through the views, so a warp's loads are coalesced and the
// sums have the CPU's order. It is bound by memory bandwidth.

#include "gpu/each.cuh"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/rays.cuh"

namespace lockstep::gpu {

void measure_sectors(Scan scan, const Index* views, Index sectors, double* measures) {
  const Index pixels = scan.rows * scan.columns;
  each("measuring sectors", pixels, [=] __device__(Index pixel) {
    double* own = measures + pixel * (sectors + 1);
    double before = 0, step_before = 0, roughness = 0;
    for (Index sector = 0; sector < sectors; ++sector) {
      const Index first = sector * scan.views / sectors;
      const Index last = (sector + 1) * scan.views / sectors;
      double sum = 0;
#pragma unroll 8
      for (Index i = first; i < last; ++i) {
        const double value = zero_unless_finite(__ldg(scan.values + views[i] * pixels + pixel));
        const double step = value - before;
        sum += value;
        if (i >= 2) roughness += fabs(step - step_before);
        before = value;
        step_before = step;
      }
      own[sector] = sum / static_cast<double>(last - first);
    }
    own[sectors] = roughness;
  });
}

}  // namespace lockstep::gpu
