// The pointwise passes of MLEM and of block Kaczmarz.

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/linalg/ratios.hpp"

namespace lockstep::gpu {

DeviceBuffer<Totals> divide_by_expected(RealArray rhs, const double* expected, double* ratios) {
  return sum_voxels("dividing", {1, 1, 1, rhs.count}, [=] __device__(Index i, const Voxel&) {
    const double measured = value_at(rhs, i);
    ratios[i] = quotient(measured, expected[i]);
    return Totals{power(expected[i] - measured), power(measured)};
  });
}

void apply_corrections(const double* x, const double* corrections, RealArray sensitivity, void* out,
                       DType type) {
  each("correcting", sensitivity.count, [=] __device__(Index i) {
    const double value = x[i] * quotient(corrections[i], value_at(sensitivity, i));
    with_real_type(type, [&](auto zero) {
      static_cast<decltype(zero)*>(out)[i] = static_cast<decltype(zero)>(value);
    });
  });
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
