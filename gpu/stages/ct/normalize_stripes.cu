#include "gpu/each.cuh"
#include "gpu/order.cuh"
#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/rays.cuh"

namespace lockstep::gpu {

void level_columns(Scan scan, const double* sums, const double* half, Index radius, float* out) {
  const DeviceBuffer<double> buffer(scan.rows * scan.columns);
  double* stripes = buffer.data();
  each_place("finding stripes", {1, 1, scan.rows, scan.columns},
             [=] __device__(Index i, const Place& at) {
               double smooth = 0;
               for (Index n = -radius; n <= radius; ++n)
                 smooth += half[n < 0 ? -n : n] *
                           sums[i - at.x + fold(at.x + n, scan.columns, filters::Border::reflect)];
               stripes[i] = (sums[i] - smooth) / static_cast<double>(scan.views);
             });
  tabulate_places("levelling columns", out, {1, scan.views, scan.rows, scan.columns},
                  [=] __device__(Index i, const Place& at) {
                    return static_cast<float>(zero_unless_finite(scan.values[i]) -
                                              stripes[at.y * scan.columns + at.x]);
                  });
}

}  // namespace lockstep::gpu
