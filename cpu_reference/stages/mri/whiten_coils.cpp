#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/coil_mixing.hpp"

namespace lockstep::cpu {
namespace {

/// The inverse of the lower factor L of C = L L'. Row i of it is row i of the identity, made
/// orthogonal under C to those before it and scaled to a norm of 1.
template <class W>
Matrix<W> inverse_factor(const Matrix<W>& covariance) {
  const Index coils = covariance.rows;
  Matrix<W> inverse{coils, coils};
  for (Index i = 0; i < coils; ++i) {
    W* own = inverse.row(i);
    own[i] = 1;
    Real<W> rest = covariance.row(i)[i].real();
    for (Index j = 0; j < i; ++j) {
      W overlap;
      for (Index k = 0; k <= j; ++k) overlap += covariance.row(i)[k] * std::conj(inverse.row(j)[k]);
      for (Index k = 0; k <= j; ++k) own[k] -= overlap * inverse.row(j)[k];
      rest -= squared(overlap);
    }
    for (Index k = 0; k <= i; ++k) own[k] /= std::sqrt(rest);
  }
  return inverse;
}

}  // namespace

void whiten_coils(HostTask& task) {
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    using C = std::complex<T>;
    const Vector<C> values = load<C>(task, "input");
    if (!task.inputs.contains("noise")) return store(task, "output", values);
    const primitives::AxisLines lines = mri::coil_lines(task.input().spec());
    const primitives::AxisLines noise =
        mri::noise_lines(task.inputs.at("noise").spec(), lines.length);
    auto covariance = coil_products(load<C>(task, "noise").data(), noise, {task.monitor.stop});
    Wide<T> mean = 0;
    for (Index i = 0; i < lines.length; ++i)
      mean += covariance.row(i)[i].real() / static_cast<Wide<T>>(lines.length);
    if (!std::isfinite(mean)) mri::refuse_noise();
    if (mean == 0) return store(task, "output", values);
    for (auto& entry : covariance.values) entry /= mean;
    for (Index i = 0; i < lines.length; ++i) covariance.row(i)[i] += mri::covariance_loading(noise);
    Vector<C> white = zeros<C>(std::ssize(values));
    mix_coils(values.data(), lines, inverse_factor(covariance), white.data(), task.monitor);
    store(task, "output", white);
  });
}

}  // namespace lockstep::cpu
