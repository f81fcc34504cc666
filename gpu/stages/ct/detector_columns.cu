// Kernels that measure and repair stripes. To measure, a thread follows one detector pixel through
// the views, so a warp's loads are coalesced and the sums have the CPU's order. Memory bandwidth
// bounds them.

#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/ct/detector_columns.hpp"
#include "gpu/stages/ct/scan.cuh"

namespace lockstep::gpu {

void measure_columns(Scan scan, double* sums, double* steps) {
  each("measuring columns", scan.rows * scan.columns, [=] __device__(Index i) {
    double before = value_at(scan, 0, 0, i);
    double sum = 0, travelled = 0;
    for (Index view = 0; view < scan.views; ++view) {
      const double value = value_at(scan, view, 0, i);
      sum += value;
      travelled += fabs(value - before);
      before = value;
    }
    sums[i] = sum;
    steps[i] = travelled;
  });
}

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

void repair_columns(Scan scan, const ColumnRepair* repairs, float* out) {
  tabulate_voxels("repairing columns", out, {1, scan.views, scan.rows, scan.columns},
                  [=] __device__(Index, const Voxel& at) {
                    const ColumnRepair repair = repairs[at.y * scan.columns + at.x];
                    return static_cast<float>(
                        __dmul_rn(1 - repair.weight,
                                  value_at(scan, at.z, at.y, repair.left) - repair.left_offset) +
                        __dmul_rn(repair.weight,
                                  value_at(scan, at.z, at.y, repair.right) - repair.right_offset));
                  });
}

void level_columns(Scan scan, const double* sums, const double* half, Index radius, float* out) {
  const DeviceBuffer<double> buffer(scan.rows * scan.columns);
  double* stripes = buffer.data();
  each_voxel("finding stripes", {1, 1, scan.rows, scan.columns},
             [=] __device__(Index i, const Voxel& at) {
               double smooth = 0;
               for (Index n = -radius; n <= radius; ++n)
                 smooth += half[n < 0 ? -n : n] *
                           sums[i - at.x + fold(at.x + n, scan.columns, filters::Border::reflect)];
               stripes[i] = (sums[i] - smooth) / static_cast<double>(scan.views);
             });
  tabulate_voxels("levelling columns", out, {1, scan.views, scan.rows, scan.columns},
                  [=] __device__(Index i, const Voxel& at) {
                    return static_cast<float>(zero_unless_finite(scan.values[i]) -
                                              stripes[at.y * scan.columns + at.x]);
                  });
}

}  // namespace lockstep::gpu
