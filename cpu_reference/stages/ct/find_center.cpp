#include <algorithm>
#include <array>
#include <numbers>

#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/choose_center.hpp"
#include "cpu_reference/stages/filters/gaussian.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
struct OpposedProfiles {
  std::vector<T> front;
  std::vector<T> back;
};

template <class T>
std::vector<T> without_spikes(const Array& scan, Index view, Index row) {
  const Index columns = scan.spec().extent(2);
  const auto line =
      scan.values<Stored<T>>().subspan((view * scan.spec().extent(1) + row) * columns, columns);
  std::vector<T> medians(columns);
  for (Index i = 0; i < columns; ++i) {
    std::array<T, 5> window{};
    for (Index n = 0; n < 5; ++n)
      window[n] = finite_or_zero(line[source_index(i + n - 2, columns, Border::reflect)]);
    std::ranges::sort(window);
    medians[i] = window[2];
  }
  return medians;
}

/// Picks the first two of three lines, unless one of those is an outlier.
template <class T>
std::pair<int, int> trusted_pair(const std::array<std::vector<T>, 3>& lines) {
  const auto apart = [](const std::vector<T>& a, const std::vector<T>& b) {
    Wide<T> sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(Wide<T>{a[i]} - b[i], 2);
    return sum;
  };
  const std::vector<T> zeros(lines[0].size());
  const Wide<T> without_second = apart(lines[0], lines[2]);
  const Wide<T> without_first = apart(lines[1], lines[2]);
  const Wide<T> usual = ct::odd_view_ratio * std::min(without_first, without_second) +
                        ct::odd_view_floor * (apart(lines[0], zeros) + apart(lines[1], zeros));
  if (apart(lines[0], lines[1]) <= usual) return {0, 1};
  return {without_second < without_first ? 0 : 1, 2};
}

template <class T>
std::vector<T> smoothed_profile(HostTask& task, const ct::ViewInterpolation& estimate, Index row) {
  const auto& views = estimate.views;
  std::array<std::vector<T>, 3> lines;
  for (int i = 0; i < 3; ++i) lines[i] = without_spikes<T>(task.input(), views[i], row);
  const auto [from, to] = views[2] == views[1] ? std::pair(0, 1) : trusted_pair(lines);
  task.counts["odd_views"] += to == 2 ? 1 : 0;

  const std::vector<double>& angles = task.input().spec().attributes[attribute::angles];
  const auto turn_to = [start = angles[views[from]]](Wide<T> angle) {
    return std::remainder(angle - start, 2 * std::numbers::pi_v<Wide<T>>);
  };
  const auto along = static_cast<T>(turn_to(estimate.direction) / turn_to(angles[views[to]]));

  const double sigma = task.parameters().real("smoothing");
  const auto radius = static_cast<Index>(std::ceil(4 * sigma));
  const std::vector<T> taps = gaussian_taps<T>(sigma, radius);
  std::vector<T> profile(lines[0].size());
  for (Index i = 0; i < std::ssize(profile); ++i) {
    for (Index n = -radius; n <= radius; ++n) {
      const Index x = source_index(i + n, std::ssize(profile), Border::nearest);
      profile[i] += taps[n + radius] * (lines[from][x] + along * (lines[to][x] - lines[from][x]));
    }
  }
  return profile;
}

/// Some pairs of profiles side by side, column by column, so that they are summed as one vector.
/// Lanes without a pair hold 0.
template <class T>
struct PairGroup {
  static constexpr Index lanes = 64 / sizeof(T);
  using Values = std::array<T, lanes>;

  std::vector<Values> front;
  std::vector<Values> back;
};

template <class T>
std::vector<PairGroup<T>> in_groups(std::vector<OpposedProfiles<T>> pairs) {
  std::vector<PairGroup<T>> groups;
  for (Index pair = 0; pair < std::ssize(pairs); ++pair) {
    const OpposedProfiles<T> own = std::move(pairs[pair]);
    const Index lane = pair % PairGroup<T>::lanes;
    if (lane == 0) groups.emplace_back();
    PairGroup<T>& group = groups.back();
    group.front.resize(own.front.size());
    group.back.resize(own.back.size());
    for (Index i = 0; i < std::ssize(own.front); ++i) {
      group.front[i][lane] = own.front[i];
      group.back[i][lane] = own.back[i];
    }
  }
  return groups;
}

/// The cost of the centre `twice_center` / 2.
template <class T>
LOCKSTEP_VECTORISED T mismatch(const std::vector<PairGroup<T>>& groups, Index twice_center,
                               T damping) {
  constexpr Index lanes = PairGroup<T>::lanes;
  T difference = damping;
  T energy = damping;
  for (const PairGroup<T>& group : groups) {
    const Index first = std::max<Index>(0, twice_center - std::ssize(group.front) + 1);
    const Index last = twice_center - first;
    std::array<T, lanes> front_mean{}, back_mean{}, pair_difference{}, pair_energy{};
    for (Index i = first; i <= last; ++i) {
#pragma omp simd
      for (Index pair = 0; pair < lanes; ++pair) {
        front_mean[pair] += group.front[i][pair];
        back_mean[pair] += group.back[i][pair];
      }
    }
    for (Index pair = 0; pair < lanes; ++pair) {
      front_mean[pair] /= static_cast<T>(last - first + 1);
      back_mean[pair] /= static_cast<T>(last - first + 1);
    }
    for (Index i = first; i <= last; ++i) {
#pragma omp simd
      for (Index pair = 0; pair < lanes; ++pair) {
        const T a = group.front[i][pair] - front_mean[pair];
        const T b = group.back[twice_center - i][pair] - back_mean[pair];
        pair_difference[pair] += (a - b) * (a - b);
        pair_energy[pair] += a * a + b * b;
      }
    }
    for (Index pair = 0; pair < lanes; ++pair) {
      difference += pair_difference[pair];
      energy += pair_energy[pair];
    }
  }
  return energy > 0 ? difference / energy : 1;
}

/// Scales the profiles by a power of two to a peak near 1, which leaves the cost as it is and
/// keeps squares in range. Returns their sum of squares.
template <class T>
T normalise(std::vector<OpposedProfiles<T>>& pairs) {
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
void score_centers(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  std::vector<OpposedProfiles<T>> pairs;
  for (const auto& [front, back] : ct::opposed_views(scan.attributes[attribute::angles])) {
    for (const Index row : ct::sampled_rows(scan.extent(1))) {
      pairs.push_back(
          {smoothed_profile<T>(task, front, row), smoothed_profile<T>(task, back, row)});
    }
  }
  const T damping = normalise(pairs) / 1000000;
  const std::vector<PairGroup<T>> groups = in_groups(std::move(pairs));

  const Grid grid = grid_of(task.outputs[1].spec());
  const auto cost = task.outputs[1].writable<Stored<T>>();
  parallel_for(std::ssize(cost), task.monitor, [&](Index i) {
    cost[i] = mismatch(groups, static_cast<Index>(2 * grid.first) + i, damping);
  });
}

}  // namespace

void find_center(HostTask& task) {
  with_precision(task, [&]<class T>(T) { score_centers<T>(task); });
  choose_center(task);
}

}  // namespace lockstep::cpu
