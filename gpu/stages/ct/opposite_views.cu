#include "gpu/base/each.cuh"
#include "gpu/stages/ct/opposite_views.hpp"
#include "gpu/stages/ct/scan.cuh"

namespace lockstep::gpu {
namespace {

/// A warp for each candidate.
__global__ void match_kernel(Scan scan, Index row, const OppositeView* pairs, Index count,
                             CenterSearch search, float* cost) {
  const Index candidate = thread_index() / warp_lanes;
  if (candidate >= search.candidates) return;
  const Index doubled = search.first_doubled + candidate;
  double products = 0, squares = 0, total = 0, number = 0;
  for (Index v = 0; v < count; ++v) {
    for (Index i = threadIdx.x % warp_lanes; i < scan.columns; i += warp_lanes) {
      const Index mirror = doubled - i;
      if (mirror < 0 || mirror >= scan.columns) continue;
      const OppositeView pair = pairs[v * (2 * scan.columns - 1) + i - mirror + scan.columns - 1];
      if (pair.first < 0) continue;
      const double a = value_at(scan, pair.view, row, i);
      const double from = value_at(scan, pair.first, row, mirror);
      const double b = from + pair.fraction * (value_at(scan, pair.second, row, mirror) - from);
      products += a * b;
      squares += a * a + b * b;
      total += a + b;
      number += 2;
    }
  }
  const double energy = warp_sum(squares) * (1 + 1e-4);
  const double mismatch = energy - 2 * warp_sum(products);
  const double contrast = energy - power(warp_sum(total)) / warp_sum(number);
  if (threadIdx.x % warp_lanes == 0)
    cost[candidate] = energy > 0 ? static_cast<float>(mismatch / contrast) : 1;
}

}  // namespace

void stitch_views(Scan scan, const OppositeView* pairs, Index count, double center, float* out) {
  tabulate_voxels(
      "stitching", out, {1, count, scan.rows, 2 * scan.columns},
      [=] __device__(Index, const Voxel& at) {
        const OppositeView pair = pairs[at.z];
        const auto last = static_cast<double>(scan.columns - 1);
        const double u = at.x - last - 0.5;
        float sum = 0, weights = 0;
        const auto add = [&](Index view, double place, double share) {
          const auto weight = static_cast<float>(share * fmax(0.0, 1 + fmin(place, last - place)));
          const double kept = fmin(fmax(place, 0.0), last);
          const auto left = static_cast<Index>(kept);
          const auto part = static_cast<float>(kept - static_cast<double>(left));
          sum += weight * ((1 - part) * value_at(scan, view, at.y, left) +
                           part * value_at(scan, view, at.y, min(left + 1, scan.columns - 1)));
          weights += weight;
        };
        add(pair.view, center + u, 1);
        add(pair.first, center - u, 1 - pair.fraction);
        add(pair.second, center - u, pair.fraction);
        return weights > 0 ? sum / weights : 0.0F;
      });
}

void match_rays(Scan scan, Index row, const OppositeView* pairs, Index count,
                const CenterSearch& search, float* cost) {
  launch(for_each("matching rays", search.candidates * warp_lanes), match_kernel, scan, row, pairs,
         count, search, cost);
}

}  // namespace lockstep::gpu
