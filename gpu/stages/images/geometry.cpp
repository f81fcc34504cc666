#include <cmath>

#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/kernels.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {
namespace {

filters::Border border_of(const Task& task) {
  return filters::border_named(task.parameters().has("border") ? task.parameters().choice("border")
                                                               : "nearest");
}

void move_elements(Task& task) {
  const ArraySpec& spec = task.spec();
  std::vector<MappedAxis> axes;
  for (const auto [first, step] : images::axis_maps(task.call().kind, spec, task.parameters())) {
    const auto axis = static_cast<int>(axes.size());
    axes.push_back({spec.extent(axis), task.call().outputs[0].extent(axis), first, step});
  }
  remap(task.input_as("input", spec.dtype), task.output_memory(), size_of(spec.dtype), axes,
        border_of(task));
}

void bin(Task& task) {
  const Volumes from = images::volumes_of(task.spec(), task.parameters());
  with_precision(task, [&]<class T>(T) {
    Geometry<T>::bin(task.input<T>(), task.output<T>(), from,
                     images::volumes_of(task.call().outputs[0], from.dimensions),
                     static_cast<int>(task.parameters().integer("factor")),
                     task.parameters().choice("op") == "mean");
  });
}

void warp(Task& task) {
  const images::Warp how = images::warp_of(task.call().kind, task.specs(), task.parameters());
  with_precision(task, [&]<class T>(T) {
    Geometry<T>::resample(
        task.input<T>(), task.output<T>(),
        {how.from, how.to, how.matrix, task.has("shifts") ? task.input<double>("shifts") : nullptr,
         how.volumes_per_shift, border_of(task),
         task.parameters().choice("interpolation") == "nearest"});
  });
}

/// Along z, y and x.
template <class T>
std::array<double, 3> place_of_peak(const Complex<T>* surface, const Volumes& shape) {
  const Index peak = Geometry<T>::peak(surface, shape.size());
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
    Geometry<T>::window(in + frame * shape.size(), spectrum.data(), shape);
    task.plans().transform(dtype_of<T>(), shape, spectrum.data(), spectrum.data(), false);
    if (frame > 0) {
      const bool finite =
          Geometry<T>::whiten(spectrum.data(), reference.data(), surface.data(), shape,
                              images::drift_noise_floor, images::drift_peak_width);
      task.plans().transform(dtype_of<T>(), shape, surface.data(), surface.data(), true);
      const std::array<double, 3> place = place_of_peak(surface.data(), shape);
      for (const double shift : std::span(place).last(shape.dimensions))
        shifts.push_back(finite ? shift + (chained ? shifts.end()[-shape.dimensions] : 0)
                                : std::nan(""));
    }
    if (frame == 0 || chained) std::swap(reference, spectrum);
  }
  task.set("shifts", shifts);
}

void find_drift(Task& task) {
  with_precision(task, [&]<class T>(T) { measure_drift<T>(task); });
}

}  // namespace

std::vector<Implementation> geometry_stages() {
  return {{"crop", move_elements}, {"pad", move_elements},
          {"flip", move_elements}, {"bin", bin},
          {"resize", warp},        {"affine", warp},
          {"undo_drift", warp},    {"find_drift", find_drift}};
}

}  // namespace lockstep::gpu
