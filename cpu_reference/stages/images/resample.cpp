#include "cpu_reference/stages/images/resample.hpp"

#include <array>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// The samples on either side of a position, and the second one's weight.
template <class T>
struct LinearTaps {
  Index first;
  Index second;
  T weight;

  LinearTaps(double position, Index length, Border border, bool nearest) {
    constexpr double far = 1e15;
    const double clamped = position > -far ? std::min(position, far) : -far;
    const double shifted = nearest ? clamped + 0.5 : clamped;
    auto whole = static_cast<Index>(shifted);
    if (static_cast<double>(whole) > shifted) --whole;
    first = source_index(whole, length, border);
    second = source_index(whole + 1, length, border);
    weight = nearest ? 0 : static_cast<T>(clamped - static_cast<double>(whole));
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
void resample_as(HostTask& task, const images::Warp& warp) {
  const Stored<T>* in = task.input().values<Stored<T>>().data();
  const auto out = task.outputs[0].writable<Stored<T>>();

  const Volumes& from = warp.from;
  const Border border = task.parameters().has("border") ? border_of(task) : Border::nearest;
  const bool nearest = task.parameters().choice("interpolation") == "nearest";
  const Vector<double> shifts =
      task.inputs.contains("shifts") ? load<double>(task, "shifts") : Vector<double>();
  parallel_ranges(warp.to.rows(), 8, task.monitor, [&](Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      const VoxelIndex at = start_of_row(warp.to, row);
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
          return LinearTaps<T>(start[axis] + warp.matrix[axis][2] * static_cast<double>(x), length,
                               border, nearest);
        };
        const LinearTaps<T> down = taps(1, from.height);
        const LinearTaps<T> across = taps(2, from.width);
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

}  // namespace

void resample(HostTask& task, const images::Warp& warp) {
  with_precision(task, [&]<class T>(T) { resample_as<T>(task, warp); });
}

}  // namespace lockstep::cpu
