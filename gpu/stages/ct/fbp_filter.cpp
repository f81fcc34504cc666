#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/ct/ramp.hpp"

namespace lockstep::gpu {
namespace {

using std::numbers::pi;

/// Views that look the same way, and the arc of [0, pi) that they span.
struct Direction {
  double from;
  double to;
  std::vector<std::size_t> views;
};

std::vector<Direction> directions_of(const std::vector<double>& angles) {
  std::multimap<double, std::size_t> by_angle;
  for (std::size_t view = 0; view < angles.size(); ++view) {
    const double folded = std::fmod(angles[view], pi);
    by_angle.emplace(folded < 0 ? folded + pi : folded, view);
  }
  std::vector<Direction> directions;
  for (const auto& [angle, view] : by_angle) {
    if (directions.empty() || angle - directions.back().to > ct::same_direction) {
      directions.push_back({angle, angle, {}});
    }
    directions.back().to = angle;
    directions.back().views.push_back(view);
  }
  Direction& first = directions.front();
  const Direction& last = directions.back();
  if (directions.size() > 1 && first.from + pi - last.to <= ct::same_direction) {
    first.from = last.from - pi;
    first.views.insert(first.views.end(), last.views.begin(), last.views.end());
    directions.pop_back();
  }
  return directions;
}

std::vector<double> view_weights(const std::vector<double>& angles) {
  const std::vector<Direction> directions = directions_of(angles);
  const std::size_t count = directions.size();
  std::vector<double> gap_before(count);
  for (std::size_t i = 0; i < count; ++i) {
    gap_before[i] = directions[i].from - (i > 0 ? directions[i - 1].to : directions.back().to - pi);
  }
  double widest_counted = pi;
  if (count > 1 && ct::missing_wedge(angles) > 0) {
    std::vector<double> sorted = gap_before;
    std::ranges::sort(sorted);
    widest_counted = sorted[count - 2];
  }
  std::vector<double> weights(angles.size());
  for (std::size_t i = 0; i < count; ++i) {
    const double gaps = std::min(gap_before[i], widest_counted) +
                        std::min(gap_before[(i + 1) % count], widest_counted);
    const auto& [from, to, views] = directions[i];
    for (const std::size_t view : views) {
      weights[view] = (to - from + gaps / 2) / static_cast<double>(views.size());
    }
  }
  return weights;
}

}  // namespace

void fbp_filter(Task& task) {
  if (ct::is_offset(task.spec(), task.parameters())) return fdk_filter(task);
  const Scan scan = scan_of(task);
  const Region& region = task.call().region;
  const std::vector<double> weights = view_weights(region.whole.attributes[attribute::angles]);
  const double spacing = task.spec().axes[2].spacing;
  std::vector<float> scales(scan.views);
  for (Index view = 0; view < scan.views; ++view) {
    scales[view] =
        static_cast<float>(weights[region.offset[0] + view] / (spacing > 0 ? spacing : 1));
  }
  ramp_filter(task, scan, scales);
}

}  // namespace lockstep::gpu
