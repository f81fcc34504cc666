#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

/// Sums the first three powers of the values in `rows` and in each of `bins` runs of `width`
/// columns. `sums` has the order (view, bin, power).
void sum_powers(Scan scan, Range rows, Index bins, Index width, double* sums);

struct HardeningPolynomial {
  float linear;
  float quadratic;
  float cubic;
  float quartic;
  float limit;
};

void linearize(const float* in, Index count, HardeningPolynomial polynomial, float* out);

}  // namespace lockstep::gpu
