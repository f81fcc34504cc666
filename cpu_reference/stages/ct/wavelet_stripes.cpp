#include <numbers>

#include "cpu_reference/border.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// The power that l levels of Daubechies' low-pass filter keep at a frequency, L(l, f) in the
/// definition, for l from 0 to `levels`.
std::vector<long double> low_passes(long double frequency, Index levels, Index order) {
  std::vector<long double> kept{1};
  for (Index level = 0; level < levels; ++level) {
    const long double sine =
        std::pow(std::sin(std::numbers::pi_v<long double> * frequency * (1 << level)), 2);
    long double sum = 0;
    long double term = 1;
    for (Index k = 0; k < order; ++k) {
      sum += term;
      term *= sine * (order + k) / (k + 1);
    }
    kept.push_back(kept.back() * std::pow(1 - sine, order) * sum);
  }
  return kept;
}

template <class T>
Vector<T> stripe_gains(const Volumes& mirrored, const Parameters& parameters) {
  const Index levels = parameters.integer("levels");
  const Index half = mirrored.half_spectrum().width;
  std::vector<std::vector<long double>> across(half);
  for (Index x = 0; x < half; ++x)
    across[x] = low_passes(frequency(x, mirrored.width), levels, parameters.integer("order"));
  Vector<T> gains(mirrored.height * half);
  for (Index y = 0; y < mirrored.height; ++y) {
    const long double g = frequency(y, mirrored.height);
    const std::vector<long double> down = low_passes(g, levels, parameters.integer("order"));
    const long double steady =
        std::exp(-squared(g * mirrored.height / 2 / parameters.real("sigma")) / 2);
    for (Index x = 0; x < half; ++x) {
      long double detail = 0;
      for (Index l = 1; l <= levels; ++l) detail += (across[x][l - 1] - across[x][l]) * down[l];
      gains[y * half + x] = static_cast<T>((1 - steady * detail) / mirrored.size());
    }
  }
  return gains;
}

}  // namespace

void wavelet_stripes(HostTask& task) {
  const Index views = task.input().spec().extent(0);
  const Index rows = task.input().spec().extent(1);
  const Index columns = task.input().spec().extent(2);
  const Volumes mirrored{1, 1, 2 * views, 2 * columns};
  with_precision(task, [&]<class T>(T) {
    const auto in = task.input().values<Stored<T>>();
    const auto out = task.outputs[0].writable<Stored<T>>();
    const Vector<T> gains = stripe_gains<T>(mirrored, task.parameters());
    for (Index row = 0; row < rows; ++row) {
      task.monitor.report(static_cast<double>(row) / static_cast<double>(rows));
      const Vector<T> sinogram = tabulate(mirrored.size(), [&](Index i) {
        return finite_or_zero<T>(
            in[(source_index(i / mirrored.width, views, Border::reflect) * rows + row) * columns +
               source_index(i % mirrored.width, columns, Border::reflect)]);
      });
      auto spectrum = Fourier<T>::half_spectrum(sinogram, mirrored, {task.monitor.stop});
      each(std::ssize(gains), [&](Index i) { spectrum[i] *= gains[i]; });
      const Vector<T> clean =
          Fourier<T>::from_half_spectrum(std::move(spectrum), mirrored, {task.monitor.stop});
      for (Index view = 0; view < views; ++view)
        std::copy_n(&clean[view * mirrored.width], columns, &out[(view * rows + row) * columns]);
    }
  });
}

}  // namespace lockstep::cpu
