// The work is a few million values, so it is all in double, and launches bound it.

#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/ct/find_axis.hpp"

namespace lockstep::gpu {
namespace {

/// The interpolated value at a point of a track; NaN if the point lies outside the lines.
__device__ double value_on(const double* lines, Index columns, const ct::Track& track, double along,
                           double column) {
  const double line = track.line + __dmul_rn(track.slope, along);
  if (!(line >= track.first_line && line <= track.last_line && column >= 0 &&
        column <= static_cast<double>(columns - 1)))
    return NAN;
  double value = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const double y = floor(line) + corner / 2;
    const double x = floor(column) + corner % 2;
    const double weight = (1 - fabs(line - y)) * (1 - fabs(column - x));
    if (weight > 0)
      value += weight * lines[static_cast<Index>(y) * columns + static_cast<Index>(x)];
  }
  return value;
}

/// A warp for each pairing.
__global__ void pairing_kernel(const double* lines, Index columns, const ct::Pairing* pairings,
                               Index count, ct::PairSums* out) {
  const Index item = thread_index() / warp_lanes;
  if (item >= count) return;
  const ct::Pairing pairing = pairings[item];
  ct::PairSums own;
  for (Index j = threadIdx.x % warp_lanes; j < pairing.count; j += warp_lanes) {
    const double u = pairing.first + __dmul_rn(static_cast<double>(j), pairing.stride);
    const double a = value_on(lines, columns, pairing.front, u, pairing.center + u);
    const double b =
        value_on(lines, columns, pairing.back,
                 pairing.bend != 0 ? atan(pairing.bend * u) / pairing.bend : u, pairing.center - u);
    if (isnan(a + b)) continue;
    own = {own.count + 1, own.difference + (a - b), own.difference_squared + power(a - b),
           own.sum + (a + b), own.sum_squared + power(a + b)};
  }
  own = {warp_sum(own.count), warp_sum(own.difference), warp_sum(own.difference_squared),
         warp_sum(own.sum), warp_sum(own.sum_squared)};
  if (threadIdx.x % warp_lanes == 0) out[item] = own;
}

}  // namespace

void blend_lines(Scan scan, const Blending& blending, double* lines) {
  const Index columns = scan.columns;
  const Index count = blending.lines * columns;
  each("blending lines", count, [=] __device__(Index i) {
    double sum = 0;
    for (Index k = blending.starts[i / columns]; k < blending.starts[i / columns + 1]; ++k)
      sum += blending.terms[k].weight *
             zero_unless_finite(scan.values[blending.terms[k].line * columns + i % columns]);
    lines[i] = sum;
  });
  const DeviceBuffer<double> buffer(count);
  double* medians = buffer.data();
  each("dropping spikes", count, [=] __device__(Index i) {
    const Index column = i % columns;
    const auto at = [&](int n) {
      const double* line = lines + i - column;
      const Index own = fold(column + n, columns, filters::Border::reflect);
      if (!blending.bridges) return line[own];
      const ct::ColumnInterpolation bridge = blending.bridges[own];
      return (1 - bridge.weight) * line[bridge.left] + bridge.weight * line[bridge.right];
    };
    const double low = fmax(fmin(at(-2), at(-1)), fmin(at(1), at(2)));
    const double high = fmin(fmax(at(-2), at(-1)), fmax(at(1), at(2)));
    medians[i] = fmax(fmin(low, high), fmin(fmax(low, high), at(0)));
  });
  each("smoothing lines", count, [=] __device__(Index i) {
    const Index column = i % columns;
    double sum = 0;
    for (Index n = -blending.radius; n <= blending.radius; ++n)
      sum += blending.half[n < 0 ? -n : n] *
             medians[i - column + min(max(column + n, Index{0}), columns - 1)];
    lines[i] = sum;
  });
}

void sum_pairings(const double* lines, Index columns, const ct::Pairing* pairings, Index count,
                  ct::PairSums* sums) {
  launch(for_each("matching rays", count * warp_lanes), pairing_kernel, lines, columns, pairings,
         count, sums);
}

}  // namespace lockstep::gpu
