#include "gpu/base/each.cuh"
#include "gpu/stages/ct/beam_hardening.hpp"
#include "gpu/stages/ct/scan.cuh"

namespace lockstep::gpu {

/// A thread sums one bin of one view, in the CPU's order and with no fused multiplication.
void sum_powers(Scan scan, Range rows, Index bins, Index width, double* sums) {
  each("summing powers", scan.views * bins, [=] __device__(Index i) {
    const Index first = i % bins * width;
    double values = 0, squares = 0, cubes = 0;
    for (Index row = rows.from; row < rows.to; ++row) {
      for (Index column = first; column < first + width; ++column) {
        const double value = value_at(scan, i / bins, row, column);
        const double square = __dmul_rn(value, value);
        values += value;
        squares += square;
        cubes += __dmul_rn(square, value);
      }
    }
    sums[3 * i] = values;
    sums[3 * i + 1] = squares;
    sums[3 * i + 2] = cubes;
  });
}

void linearize(const float* in, Index count, HardeningPolynomial polynomial, float* out) {
  tabulate("linearising", out, count, [=] __device__(Index i) {
    const float given = in[i];
    const float q = fminf(fmaxf(given, 0.0F), polynomial.limit);
    // Horner's rule gives the derivative from the value's partial sums.
    const float third = fmaf(polynomial.quartic, q, polynomial.cubic);
    const float second = fmaf(third, q, polynomial.quadratic);
    const float first = fmaf(second, q, polynomial.linear);
    const float slope = fmaf(fmaf(fmaf(polynomial.quartic, q, third), q, second), q, first);
    return fmaf(slope, given - q, first * q);
  });
}

}  // namespace lockstep::gpu
