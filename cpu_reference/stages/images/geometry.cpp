#include <cstring>
#include <numbers>

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/images/stages.hpp"

namespace lockstep::cpu {
namespace {

void move_elements(HostTask& task) {
  const ArraySpec& from = task.input().spec();
  const ArraySpec& to = task.outputs[0].spec();
  const auto maps = images::axis_maps(task.call.kind, from, task.parameters());
  const Border border = task.parameters().has("border") ? border_of(task) : Border::constant;
  const Index bytes = size_of(from.dtype);
  const std::byte* in = task.input().memory().bytes().data();
  std::byte* out = task.outputs[0].memory().bytes().data();
  if (maps.empty()) return void(std::memcpy(out, in, bytes));
  const auto source = [&](int axis, Index i) {
    return source_index(maps[axis].first + maps[axis].step * i, from.extent(axis), border);
  };
  const int last = to.rank() - 1;
  const Index width = to.extent(last);
  const Shape columns = tabulate(width, [&](Index x) { return source(last, x); });
  parallel_ranges(to.size() / width, 64, task.monitor, [&](Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      const Shape position = to.position(row * width);
      Index start = 0;
      for (int axis = 0; axis < last && start >= 0; ++axis) {
        const Index index = source(axis, position[axis]);
        start = index < 0 ? -1 : start + index * from.stride(axis);
      }
      for (Index x = 0; x < width; ++x) {
        std::byte* element = out + (row * width + x) * bytes;
        if (start < 0 || columns[x] < 0) {
          std::memset(element, 0, bytes);
        } else {
          std::memcpy(element, in + (start + columns[x]) * bytes, bytes);
        }
      }
    }
  });
}

template <class T>
void combine_bins(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Volumes from = volumes_of(task);
  const Index side = task.parameters().integer("factor");
  const Index deep = from.dimensions == 3 ? side : 1;
  const T divisor =
      task.parameters().choice("op") == "mean" ? static_cast<T>(deep * side * side) : 1;
  each_place(
      images::volumes_of(task.outputs[0].spec(), from.dimensions), task.monitor,
      [&](Index i, const Place& at) {
        T sum = 0;
        for (Index z = at.z * deep; z < (at.z + 1) * deep; ++z) {
          for (Index y = at.y * side; y < (at.y + 1) * side; ++y) {
            for (const T value : in.subspan(offset_of(from, {at.volume, z, y, at.x * side}), side))
              sum += value;
          }
        }
        out[i] = static_cast<Stored<T>>(sum / divisor);
      });
}

/// The samples on either side of a position, and the second one's weight.
template <class T>
struct Taps {
  Index first;
  Index second;
  T weight;

  Taps(double position, Index length, Border border, bool nearest) {
    constexpr double far = 1e15;
    const double held = position > -far ? std::min(position, far) : -far;
    const double place = nearest ? held + 0.5 : held;
    auto whole = static_cast<Index>(place);
    if (static_cast<double>(whole) > place) --whole;
    first = source_index(whole, length, border);
    second = source_index(whole + 1, length, border);
    weight = nearest ? 0 : static_cast<T>(held - static_cast<double>(whole));
  }

  /// A sample with no weight is not read, so its NaN does not spread.
  template <class Read>
  [[nodiscard]] T blend(Read read) const {
    const T near = first < 0 ? 0 : read(first);
    if (weight == 0) return near;
    return (1 - weight) * near + weight * (second < 0 ? 0 : read(second));
  }
};

template <class T>
void resample(HostTask& task) {
  const Stored<T>* in = task.input().values<Stored<T>>().data();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const images::Warp warp =
      images::warp_of(task.call.kind, specs_of(task.inputs), task.parameters());
  const Volumes& from = warp.from;
  const Border border = task.parameters().has("border") ? border_of(task) : Border::nearest;
  const bool nearest = task.parameters().choice("interpolation") == "nearest";
  const Vector<double> shifts =
      task.inputs.contains("shifts") ? load<double>(task, "shifts") : Vector<double>();
  parallel_ranges(warp.to.rows(), 8, task.monitor, [&](Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      const Place at = place_of_row(warp.to, row);
      std::array<double, 3> start{};
      for (int axis = 3 - from.dimensions; axis < 3; ++axis) {
        const auto& weights = warp.matrix[axis];
        start[axis] = weights[0] * static_cast<double>(at.z) +
                      weights[1] * static_cast<double>(at.y) + weights[3];
        if (!shifts.empty())
          start[axis] +=
              shifts[(at.volume / warp.volumes_per_shift + 1) * from.dimensions + axis - 3];
      }
      const Stored<T>* volume = in + at.volume * from.voxels();
      for (Index x = 0; x < warp.to.width; ++x) {
        const auto taps = [&](int axis, Index length) {
          return Taps<T>(start[axis] + warp.matrix[axis][2] * static_cast<double>(x), length,
                         border, nearest);
        };
        const Taps<T> down = taps(1, from.height);
        const Taps<T> across = taps(2, from.width);
        const auto in_slice = [&](Index z) {
          return down.blend([&](Index y) {
            return across.blend([&](Index column) {
              return T{volume[(z * from.height + y) * from.width + column]};
            });
          });
        };
        out[row * warp.to.width + x] = static_cast<Stored<T>>(
            from.dimensions == 2 ? in_slice(0) : taps(0, from.depth).blend(in_slice));
      }
    }
  });
}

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
  each_place(shape, {}, [&](Index i, const Place& at) {
    values[i] = (in[i] - mean) * windows[0][at.z] * windows[1][at.y] * windows[2][at.x];
  });
  Fourier<T>::transform(values, shape, false, {task.monitor.stop});
  return values;
}

/// Along x, y and z.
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
  each_place(shape, {}, [&](Index i, const Place& at) {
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
  Place at = place_of_row(shape, peak / shape.width);
  at.x = peak % shape.width;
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

void warp(HostTask& task) {
  with_precision(task, [&]<class T>(T) { resample<T>(task); });
}

}  // namespace

std::vector<Implementation> geometry_stages() {
  return {
      {"crop", move_elements},
      {"pad", move_elements},
      {"flip", move_elements},
      {"bin",
       [](HostTask& task) { with_precision(task, [&]<class T>(T) { combine_bins<T>(task); }); }},
      {"resize", warp},
      {"affine", warp},
      {"undo_drift", warp},
      {"find_drift",
       [](HostTask& task) { with_precision(task, [&]<class T>(T) { measure_drift<T>(task); }); }}};
}

}  // namespace lockstep::cpu
