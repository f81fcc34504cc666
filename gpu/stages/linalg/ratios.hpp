#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// out = factors a / b, or 0 where b is 0. Null factors are 1.
void divide_safely(const double* factors, const double* a, const double* b, Index count,
                   double* out);

/// Replaces A x by (b - A x) / norms^2. Gives the sum of |b - A x|^2 / norms^2.
double weigh_residuals(double* product, const double* rhs, const double* norms, Index count,
                       int parts);

}  // namespace lockstep::gpu
