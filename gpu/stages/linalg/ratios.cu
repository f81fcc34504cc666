// The pointwise passes of MLEM and of block Kaczmarz.

#include "gpu/base/each.cuh"
#include "gpu/stages/linalg/ratios.hpp"

namespace lockstep::gpu {

void divide_safely(const double* factors, const double* a, const double* b, Index count,
                   double* out) {
  each("dividing", count,
       [=] __device__(Index i) { out[i] = (factors ? factors[i] : 1) * quotient(a[i], b[i]); });
}

double weigh_residuals(double* product, const double* rhs, const double* norms, Index count,
                       int parts) {
  const double sum = total_of("weighing rows", count * parts, [=] __device__(Index i) {
                       return Totals{power(quotient(rhs[i] - product[i], norms[i / parts]))};
                     }).first;
  each("weighing rows", count * parts, [=] __device__(Index i) {
    product[i] = quotient(rhs[i] - product[i], power(norms[i / parts]));
  });
  return sum;
}

}  // namespace lockstep::gpu
