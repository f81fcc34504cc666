#include <algorithm>
#include <numbers>

#include "core/tomography/geometry.hpp"
#include "cpu_reference/filters/stages.hpp"
#include "cpu_reference/tomography/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
struct Profiles {
  std::vector<T> front;
  std::vector<T> back;
};

template <class T>
std::vector<T> smoothed_profile(const HostTask& task, const tomography::Estimate& estimate,
                                Index row) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const Index columns = scan.extent(2);
  const auto turn_to = [&](Wide<T> angle) {
    return std::remainder(angle - scan.attributes.angles[estimate.nearest],
                          2 * std::numbers::pi_v<Wide<T>>);
  };
  const auto along =
      static_cast<T>(turn_to(estimate.direction) / turn_to(scan.attributes.angles[estimate.next]));
  const auto at = [&](Index view, Index column) -> T {
    return finite_or_zero(in[(view * scan.extent(1) + row) * columns + column]);
  };

  const double sigma = task.parameters().real("smoothing");
  const auto radius = static_cast<Index>(std::ceil(4 * sigma));
  const std::vector<T> taps = gaussian_taps<T>(sigma, radius);
  std::vector<T> profile(columns);
  for (Index i = 0; i < columns; ++i) {
    for (Index n = -radius; n <= radius; ++n) {
      const Index column = std::clamp<Index>(i + n, 0, columns - 1);
      const T nearest = at(estimate.nearest, column);
      profile[i] += taps[n + radius] * (nearest + along * (at(estimate.next, column) - nearest));
    }
  }
  return profile;
}

/// The cost of the centre `twice_center` / 2.
template <class T>
T mismatch(const std::vector<Profiles<T>>& pairs, Index twice_center, T damping) {
  T difference = damping;
  T energy = damping;
  for (const auto& [front, back] : pairs) {
    const Index first = std::max<Index>(0, twice_center - std::ssize(front) + 1);
    const Index last = twice_center - first;
    T front_mean = 0;
    T back_mean = 0;
    for (Index i = first; i <= last; ++i) {
      front_mean += front[i];
      back_mean += back[i];
    }
    front_mean /= static_cast<T>(last - first + 1);
    back_mean /= static_cast<T>(last - first + 1);
    T pair_difference = 0;
    T pair_energy = 0;
    for (Index i = first; i <= last; ++i) {
      const T a = front[i] - front_mean;
      const T b = back[twice_center - i] - back_mean;
      pair_difference += (a - b) * (a - b);
      pair_energy += a * a + b * b;
    }
    difference += pair_difference;
    energy += pair_energy;
  }
  return energy > 0 ? difference / energy : 1;
}

/// Scales the profiles by a power of two to a peak near 1, which leaves the cost as it is and
/// keeps squares in range. Returns their sum of squares.
template <class T>
T normalise(std::vector<Profiles<T>>& pairs) {
  const auto for_each_value = [&](auto visit) {
    for (auto& [front, back] : pairs) {
      std::ranges::for_each(front, visit);
      std::ranges::for_each(back, visit);
    }
  };
  T peak = 0;
  for_each_value([&](T value) { peak = std::max(peak, std::abs(value)); });
  int exponent = 0;
  std::frexp(peak, &exponent);
  Wide<T> squares = 0;
  for_each_value([&](T& value) {
    value = std::ldexp(value, -exponent);
    squares += value * value;
  });
  return static_cast<T>(squares);
}

template <class T>
void search(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  std::vector<Profiles<T>> pairs;
  for (const auto& [front, back] : tomography::opposed_views(scan.attributes.angles)) {
    for (const Index row : tomography::sampled_rows(scan.extent(1))) {
      pairs.push_back(
          {smoothed_profile<T>(task, front, row), smoothed_profile<T>(task, back, row)});
    }
  }
  const T damping = normalise(pairs) / 1000000;

  const Grid grid = task.outputs[1].spec().attributes.grid.value_or(Grid{});
  const auto cost = task.outputs[1].writable<Stored<T>>();
  parallel_for(std::ssize(cost), task.monitor, [&](Index i) {
    cost[i] = mismatch(pairs, static_cast<Index>(2 * grid.first) + i, damping);
  });

  const Index best = std::ranges::min_element(cost) - cost.begin();
  const bool at_edge = best == 0 || best + 1 == std::ssize(cost);
  auto position = static_cast<T>(best);
  if (!at_edge) {
    const T fall = cost[best - 1] - cost[best];
    const T rise = cost[best + 1] - cost[best];
    position += (fall - rise) / (2 * (fall + rise));
  }
  task.outputs[0].writable<Stored<T>>()[0] = grid.first + grid.step * position;
  task.counts = {{"at_edge", at_edge}, {"weak", cost[best] > 0.5}};
}

}  // namespace

void find_center(HostTask& task) {
  with_precision(task, [&]<class T>(T) { search<T>(task); });
}

}  // namespace lockstep::cpu
