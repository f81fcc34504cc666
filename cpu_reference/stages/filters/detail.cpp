// Filters that pick out edges, or structures of some size.

#include <numbers>

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/filters/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
LOCKSTEP_VECTORISED void sobel_rows(const Band<T>& band, Stored<T>* out) {
  const Index width = band.width;
  Vector<T> slopes(3 * width);
  T* along_x = slopes.data();
  T* along_y = along_x + width;
  T* along_z = along_y + width;
  for (Index y = 0; y < band.rows; ++y) {
    std::ranges::fill(slopes, 0);
    for (Index dz = -band.radius_z; dz <= band.radius_z; ++dz) {
      const T* above = band.row(dz, y - 1);
      const T* own = band.row(dz, y);
      const T* below = band.row(dz, y + 1);
      const T weight = dz == 0 && band.radius_z > 0 ? 2 : 1;
      const auto down = [=](Index x) { return above[x] + 2 * own[x] + below[x]; };
      const auto across = [](const T* row, Index x) {
        return row[x - 1] + 2 * row[x] + row[x + 1];
      };
#pragma omp simd
      for (Index x = 0; x < width; ++x) {
        along_x[x] += weight * (down(x + 1) - down(x - 1));
        along_y[x] += weight * (across(below, x) - across(above, x));
      }
      for (Index x = 0; dz != 0 && x < width; ++x)
        along_z[x] += static_cast<T>(dz) * (down(x - 1) + 2 * down(x) + down(x + 1));
    }
    for (Index x = 0; x < width; ++x)
      out[y * width + x] = static_cast<Stored<T>>(
          std::sqrt(squared(along_x[x]) + squared(along_y[x]) + squared(along_z[x])));
  }
}

template <class T>
void keep_band(HostTask& task) {
  const Volumes shape = volumes_of(task);
  const Wide<T> small = task.parameters().real("small");
  const Wide<T> large = task.parameters().real("large");
  auto spectrum = Fourier<T>::half_spectrum(load<T>(task, "input"), shape, task.monitor.part(0, 2));
  each_place(shape.half_spectrum(), {}, [&](Index i, const Place& at) {
    Wide<T> exponent = 0;
    for (const AxisView& axis : axes_at(shape, at))
      exponent -= 2 * squared(static_cast<Wide<T>>(std::numbers::pi_v<long double> *
                                                   frequency(axis.position, axis.length)));
    spectrum[i] *= static_cast<T>(-std::exp(exponent * small * small) *
                                  std::expm1(exponent * large * large) / shape.voxels());
  });
  store(task, "output",
        Fourier<T>::from_half_spectrum(std::move(spectrum), shape, task.monitor.part(1, 2)));
}

}  // namespace

void gradient_magnitude(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    each_band<T>(task, 1, [&](const Band<T>& band) { sobel_rows(band, &out[band.first]); });
  });
}

void bandpass(HostTask& task) {
  with_precision(task, [&]<class T>(T) { keep_band<T>(task); });
}

}  // namespace lockstep::cpu
