#include "gpu/stages/images/find_drift.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/stages/images/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {
namespace {

/// The position along z, y and x of the greatest real part, refined by a Gaussian's fit.
template <class T>
std::array<double, 3> peak_position(const Complex<T>* surface, const Volumes& shape) {
  const Index peak = first_maximum(reinterpret_cast<const T*>(surface), shape.size(), 2).index;
  const double top = fetch(surface + peak).re;
  std::array<double, 3> place{};
  const std::array lengths{shape.depth, shape.height, shape.width};
  Index stride = 1;
  for (int axis = 2; top > 0 && axis >= 3 - shape.dimensions; stride *= lengths[axis--]) {
    const Index length = lengths[axis];
    const Index own = peak / stride % length;
    const auto height = [&](Index index) {
      return std::log(
          std::max(fetch(surface + peak + (index % length - own) * stride).re / top, 1e-3));
    };
    const double before = height(own + length - 1);
    const double after = height(own + 1);
    place[axis] = static_cast<double>(own > length / 2 ? own - length : own) +
                  quotient(before - after, before + after) / 2;
  }
  return place;
}

template <class T>
void measure_drift(Task& task) {
  const Volumes series = images::volumes_of(task.spec(), task.parameters());
  const Volumes shape = series.times(1);
  const bool chained = task.parameters().choice("reference") == "previous";
  const T* in = task.input<T>();
  DeviceBuffer<Complex<T>> reference(shape.size());
  DeviceBuffer<Complex<T>> spectrum(shape.size());
  const DeviceBuffer<Complex<T>> surface(shape.size());
  std::vector<double> shifts(shape.dimensions);
  for (Index frame = 0; frame < series.count; ++frame) {
    task.progress(frame, series.count);
    PhaseCorrelation<T>::window(in + frame * shape.size(), spectrum.data(), shape);
    task.plans().transform(dtype_of<T>(), shape, spectrum.data(), spectrum.data(), false);
    if (frame > 0) {
      const bool finite =
          PhaseCorrelation<T>::whiten(spectrum.data(), reference.data(), surface.data(), shape,
                                      images::drift_noise_floor, images::drift_peak_width);
      task.plans().transform(dtype_of<T>(), shape, surface.data(), surface.data(), true);
      const std::array<double, 3> place = peak_position(surface.data(), shape);
      for (const double shift : std::span(place).last(shape.dimensions))
        shifts.push_back(finite ? shift + (chained ? shifts.end()[-shape.dimensions] : 0)
                                : std::nan(""));
    }
    if (frame == 0 || chained) std::swap(reference, spectrum);
  }
  task.set("shifts", shifts);
}

}  // namespace

void find_drift(Task& task) {
  with_precision(task, [&]<class T>(T) { measure_drift<T>(task); });
}

}  // namespace lockstep::gpu
