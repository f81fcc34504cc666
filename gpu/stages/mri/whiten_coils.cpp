#include <cmath>

#include "core/stages/mri/coil_mixing.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/coil_mixing.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {
namespace {

using CoilMatrix = std::vector<Complex<double>>;

/// Overwrites the lower triangle of C by L, where C = L L'.
void factorise(CoilMatrix& matrix, Index side) {
  for (Index column = 0; column < side; ++column) {
    const double pivot = std::sqrt(matrix[column * side + column].re);
    for (Index row = column; row < side; ++row)
      matrix[row * side + column] = matrix[row * side + column] / pivot;
    for (Index row = column + 1; row < side; ++row) {
      for (Index k = column + 1; k <= row; ++k)
        matrix[row * side + k] =
            matrix[row * side + k] - matrix[row * side + column] * conj(matrix[k * side + column]);
    }
  }
}

CoilMatrix inverse_of_lower(const CoilMatrix& lower, Index side) {
  CoilMatrix inverse(lower.size());
  for (Index column = 0; column < side; ++column) {
    for (Index row = column; row < side; ++row) {
      Complex<double> rest{row == column ? 1.0 : 0.0, 0};
      for (Index k = column; k < row; ++k)
        rest = rest - lower[row * side + k] * inverse[k * side + column];
      inverse[row * side + column] = rest / lower[row * side + row].re;
    }
  }
  return inverse;
}

}  // namespace

void whiten_coils(Task& task) {
  if (!task.has("noise")) return task.pass_on("input", "output");
  const primitives::AxisLines lines = mri::coil_lines(task.spec());
  const Index coils = lines.length;
  const primitives::AxisLines noise = mri::noise_lines(task.spec("noise"), coils);
  CoilMatrix matrix = coil_products(samples_of(task, "noise"), noise);
  double trace = 0;
  for (Index i = 0; i < coils; ++i) trace += matrix[i * coils + i].re;
  if (!std::isfinite(trace)) mri::refuse_noise();
  if (trace == 0) return task.pass_on("input", "output");
  for (Complex<double>& entry : matrix) entry = entry * (static_cast<double>(coils) / trace);
  for (Index i = 0; i < coils; ++i) matrix[i * coils + i].re += mri::covariance_loading(noise);
  factorise(matrix, coils);
  mix_coils(samples_of(task), lines, inverse_of_lower(matrix, coils),
            as_complex(task.output<float>()));
}

}  // namespace lockstep::gpu
