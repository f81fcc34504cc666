#pragma once

#include "gpu/array/real_array.hpp"
#include "gpu/array/vectors.hpp"

namespace lockstep::gpu {

/// Writes b / A x, or 0 where that divides by 0. Gives ||A x - b||^2 and ||b||^2.
DeviceBuffer<Totals> divide_by_expected(RealArray rhs, const double* expected, double* ratios);

/// out = x corrections / sensitivity, or 0 where that divides by 0. `out` has that real type.
void apply_corrections(const double* x, const double* corrections, RealArray sensitivity, void* out,
                       DType type);

/// Replaces A x by (b - A x) / norms^2. Gives the sum of |b - A x|^2 / norms^2.
double weigh_residuals(double* product, const double* rhs, const double* norms, Index count,
                       int parts);

}  // namespace lockstep::gpu
