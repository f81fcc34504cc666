#include <array>
#include <numbers>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
Vector<std::complex<T>> windowed_spectrum(const HostTask& task, const Volumes& shape, Index frame) {
  const auto in = task.input().values<Stored<T>>().subspan(frame * shape.voxels(), shape.voxels());
  const auto mean = static_cast<T>(sum_of(shape.voxels(), [&](Index i) { return Wide<T>{in[i]}; }) /
                                   shape.voxels());
  const auto hann = [](Index length) {
    return tabulate(length, [=](Index i) {
      return static_cast<T>(
          squared(std::sin(std::numbers::pi_v<long double> * (i + 0.5L) / length)));
    });
  };
  const std::array windows{hann(shape.depth), hann(shape.height), hann(shape.width)};
  Vector<std::complex<T>> values(shape.voxels());
  each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
    values[i] = (in[i] - mean) * windows[0][at.z] * windows[1][at.y] * windows[2][at.x];
  });
  Fourier<T>::transform(values, shape, false, {task.monitor.stop});
  return values;
}

/// The shift along x, y and z, from the peak of the phase correlation.
template <class T>
std::array<Wide<T>, 3> shift_between(const Vector<std::complex<T>>& frame,
                                     const Vector<std::complex<T>>& reference,
                                     const Volumes& shape) {
  using W = Wide<T>;
  const auto cross = tabulate(shape.voxels(), [&](Index i) {
    return std::complex<W>(frame[i]) * std::conj(std::complex<W>(reference[i]));
  });
  const W floor = images::drift_noise_floor *
                  sum_of(shape.voxels(), [&](Index i) { return magnitude(cross[i]); }) /
                  shape.voxels();
  Vector<std::complex<T>> surface(shape.voxels());
  each_voxel(shape, {}, [&](Index i, const VoxelIndex& at) {
    W exponent = 0;
    for (const AxisView& axis : axes_at(shape, at))
      exponent -=
          2 * squared(static_cast<W>(std::numbers::pi_v<long double> * images::drift_peak_width *
                                     frequency(axis.position, axis.length)));
    surface[i] = std::complex<T>(cross[i] * ratio(std::exp(exponent), magnitude(cross[i]) + floor));
  });
  Fourier<T>::transform(surface, shape, true, {});
  const Index peak =
      std::ranges::max_element(surface, {}, [](std::complex<T> value) { return value.real(); }) -
      surface.begin();
  const VoxelIndex at = voxel_at(shape, peak);
  std::array<W, 3> shift{};
  const W top = surface[peak].real();
  if (!(top > 0)) return std::isnan(top) ? std::array{top, top, top} : shift;
  std::ranges::transform(axes_at(shape, at), shift.begin(), [&](const AxisView& axis) {
    const auto drop = [&](Index step) {
      const Index other = (axis.position + step + axis.length) % axis.length;
      return std::log(
          std::max<W>(surface[peak + (other - axis.position) * axis.stride].real() / top, 1e-3));
    };
    return (2 * axis.position <= axis.length ? axis.position : axis.position - axis.length) +
           ratio(drop(-1) - drop(1), 2 * (drop(-1) + drop(1)));
  });
  return shift;
}

template <class T>
void measure_drift(HostTask& task) {
  const Volumes all = volumes_of(task);
  const Volumes shape = all.times(1);
  const bool chained = task.parameters().choice("reference") == "previous";
  const int rank = shape.dimensions;
  Vector<Wide<T>> shifts(all.count * rank);
  auto reference = windowed_spectrum<T>(task, shape, 0);
  for (Index frame = 1; frame < all.count; ++frame) {
    task.monitor.report(static_cast<double>(frame) / static_cast<double>(all.count));
    auto spectrum = windowed_spectrum<T>(task, shape, frame);
    const auto shift = shift_between(spectrum, reference, shape);
    for (int axis = 0; axis < rank; ++axis)
      shifts[frame * rank + axis] =
          shift[rank - 1 - axis] + (chained ? shifts[(frame - 1) * rank + axis] : 0);
    if (chained) reference = std::move(spectrum);
  }
  store(task, "shifts", shifts);
}

}  // namespace

void find_drift(HostTask& task) {
  with_precision(task, [&]<class T>(T) { measure_drift<T>(task); });
}

}  // namespace lockstep::cpu
