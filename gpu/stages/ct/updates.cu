// The pointwise passes of the iterative reconstructions. Memory bandwidth bounds them.

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/base/each.cuh"
#include "gpu/stages/ct/updates.hpp"

namespace lockstep::gpu {
namespace {

__device__ Index repeating(Index i, Index period) { return i < period ? i : i % period; }

__device__ float within(const Constraints& constraints, Index i, float value) {
  if (constraints.mask &&
      zero_unless_finite(constraints.mask[repeating(i, constraints.period)]) == 0)
    return 0;
  return value < constraints.lower   ? constraints.lower
         : value > constraints.upper ? constraints.upper
                                     : value;
}

__device__ Index in_scan(const Subset& subset, Index i) {
  return subset.stride == 1
             ? i
             : (subset.first + i / subset.frame * subset.stride) * subset.frame + i % subset.frame;
}

}  // namespace

void constrain(const Constraints& constraints, const float* given, Index period, float level,
               float* x) {
  tabulate("clamping", x, constraints.count, [=] __device__(Index i) {
    return within(constraints, i, given ? zero_unless_finite(given[repeating(i, period)]) : level);
  });
}

Totals misfit_of(const Subset& subset, const float* scan, const float* image) {
  return total_of("measuring the misfit", subset.rays, [=] __device__(Index i) {
    const float b = zero_unless_finite(scan[in_scan(subset, i)]);
    return Totals{power(b - image[i]), power(b)};
  });
}

Totals positive_sums(const float* a, const float* b, Index count) {
  return total_of("summing", count, [=] __device__(Index i) {
    return Totals{fmaxf(0, zero_unless_finite(a[i])), fmaxf(0, b[i])};
  });
}

void weigh_misfit(const Subset& subset, const float* scan, const float* lengths, float least,
                  float* image) {
  tabulate("weighting the misfit", image, subset.rays, [=] __device__(Index i) {
    const Index ray = in_scan(subset, i);
    const float b = zero_unless_finite(scan[ray]);
    if (lengths) return (b - image[i]) / fmaxf(lengths[ray], least);
    return b > 0 ? fminf(b / fabsf(image[i]), static_cast<float>(ct::greatest_ratio)) : 0.0F;
  });
}

void move_solution(const Constraints& constraints, const float* from, const float* change,
                   const float* coverage, float least, float relaxation, float* to) {
  tabulate("moving the solution", to, constraints.count, [=] __device__(Index i) {
    const float step = change[i] / fmaxf(coverage[i], least);
    return within(constraints, i,
                  relaxation > 0 ? fmaf(relaxation, step, from[i])
                                 : from[i] * (step + fmaxf(0, 1 - coverage[i] / least)));
  });
}

}  // namespace lockstep::gpu
