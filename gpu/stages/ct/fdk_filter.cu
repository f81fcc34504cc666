#include <numbers>

#include "gpu/base/each.cuh"
#include "gpu/stages/ct/fdk_filter.hpp"

namespace lockstep::gpu {
namespace {

__device__ double raised_cosine(double part) { return (1 - cospi(fmin(fmax(part, 0.0), 1.0))) / 2; }

/// The weight, before normalising, of the ray that is `u` columns from the axis and an angle `turn`
/// from the scan's start.
__device__ double redundancy_weight(const ConeWeights& weights, double turn, double u) {
  const double along =
      weights.turns ? raised_cosine(fmin(turn, weights.arc - turn) / weights.taper) : 1;
  return weights.overlap == 0 ? along : along * raised_cosine(0.5 + 0.5 * u / weights.overlap);
}

/// A block for each line.
__global__ void weigh_kernel(Scan scan, ConeWeights weights, const float* __restrict__ shares,
                             const float* __restrict__ cosines, float* __restrict__ out,
                             Tally* not_finite) {
  const float* line = scan.values + blockIdx.x * scan.columns;
  shares += blockIdx.x / static_cast<unsigned>(scan.rows) * scan.columns;
  cosines += blockIdx.x % static_cast<unsigned>(scan.rows) * scan.columns;
  int bad = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < weights.columns; i += block_threads) {
    const Index c = i - weights.before;
    out[blockIdx.x * weights.columns + i] =
        c < 0 || c >= scan.columns ? 0
                                   : finite_or(__ldg(line + c), 0, bad) * (shares[c] * cosines[c]);
  }
  add_to(not_finite, bad);
}

}  // namespace

void weigh_rays(Scan scan, ConeWeights weights, float* out, Tally* not_finite) {
  const DeviceBuffer<float> shares(scan.views * scan.columns);
  tabulate("sharing rays", shares.data(), scan.views * scan.columns, [=] __device__(Index i) {
    constexpr double pi = std::numbers::pi;
    const double u = static_cast<double>(i % scan.columns) - weights.center;
    const double turn = weights.turns ? weights.turns[i / scan.columns] : 0;
    const double aside = u * weights.column_slope;
    const double back = turn + pi - 2 * (weights.curved ? aside : atan(aside));
    const double own = redundancy_weight(weights, turn, u);
    return own > 0
               ? static_cast<float>(
                     own /
                     (own + redundancy_weight(weights, back < 2 * pi ? back : back - 2 * pi, -u)))
               : 0.0F;
  });
  const DeviceBuffer<float> cosines(scan.rows * scan.columns);
  const Volumes frame{1, 1, scan.rows, scan.columns};
  if (weights.curved) {
    tabulate_voxels("taking cosines", cosines.data(), frame,
                    [=] __device__(Index, const Voxel& at) {
                      return static_cast<float>(
                          cos((at.x - weights.center) * weights.column_slope) *
                          rsqrt(1 + power((at.y - weights.center_row) * weights.row_slope)));
                    });
  } else {
    tabulate_voxels(
        "taking cosines", cosines.data(), frame, [=] __device__(Index, const Voxel& at) {
          return static_cast<float>(rsqrt(1 +
                                          power((at.x - weights.center) * weights.column_slope) +
                                          power((at.y - weights.center_row) * weights.row_slope)));
        });
  }

  launch({"weighting rays", scan.views * scan.rows}, weigh_kernel, scan, weights, shares.data(),
         cosines.data(), out, not_finite);
}

}  // namespace lockstep::gpu
