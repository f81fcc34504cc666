#include <algorithm>
#include <array>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// The finite values within `Reach` of a pixel, without its own.
template <class T, Index Reach>
struct SortedNeighbours {
  static constexpr Index most = (2 * Reach + 1) * (2 * Reach + 1) - 1;

  SortedNeighbours(const T* image, const Volumes& shape, const VoxelIndex& at) {
    std::array<T, most> values;
    values.fill(std::numeric_limits<T>::infinity());
    for (Index y = std::max<Index>(0, at.y - Reach); y < std::min(shape.height, at.y + Reach + 1);
         ++y) {
      for (Index x = std::max<Index>(0, at.x - Reach); x < std::min(shape.width, at.x + Reach + 1);
           ++x) {
        const T other = image[y * shape.width + x];
        if ((y != at.y || x != at.x) && std::isfinite(other)) values[count++] = other + T{0};
      }
    }
    // A value's place is the number of lesser ones, which takes no branch on the data. Equal values
    // leave gaps after their place.
    sorted.fill(-std::numeric_limits<T>::infinity());
    for (Index i = 0; i < count; ++i) {
      int place = 0;
#pragma omp simd reduction(+ : place)
      for (Index k = 0; k < most; ++k) place += values[k] < values[i] ? 1 : 0;
      sorted[place] = values[i];
    }
    for (Index i = 1; i < count; ++i) sorted[i] = std::max(sorted[i], sorted[i - 1]);
  }

  /// The least and the greatest value, once `beside` values are left out at each end.
  [[nodiscard]] std::pair<double, double> span(Index beside) const {
    return {sorted[beside], sorted[count - 1 - beside]};
  }

  std::array<T, most> sorted;
  Index count = 0;
};

template <class T>
T repaired(const T* image, const Volumes& shape, const VoxelIndex& at, double factor) {
  const T value = image[at.y * shape.width + at.x];
  const auto is_beyond = [&](std::pair<double, double> span) {
    const auto [low, high] = span;
    return value - high > factor * (high - low) || low - value > factor * (high - low);
  };
  const SortedNeighbours<T, 1> near(image, shape, at);
  if (near.count < 3) return value;
  const T median = near.sorted[near.count / 2];
  if (!std::isfinite(value) || is_beyond(near.span(near.count > 3 ? 1 : 0))) return median;
  const std::pair middle =
      near.count == 8 ? near.span(3) : std::pair<double, double>(median, median);
  if (!is_beyond(middle)) return value;
  const SortedNeighbours<T, 2> around(image, shape, at);
  if (around.count < 14) return value;
  const auto [low, high] = around.span(4);
  return is_beyond({std::min(low, middle.first), std::max(high, middle.second)}) ? median : value;
}

}  // namespace

void repair_pixels(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), 2);
  const double factor = task.parameters().real("factor");
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto in = task.input().values<T>();
    const auto out = task.outputs[0].writable<T>();
    each_voxel(shape, task.monitor, [&](Index i, const VoxelIndex& at) {
      out[i] = repaired(&in[at.volume * shape.voxels()], shape, at, factor);
    });
  });
}

}  // namespace lockstep::cpu
