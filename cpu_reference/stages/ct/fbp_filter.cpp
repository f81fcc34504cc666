#include <algorithm>
#include <numbers>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/ramp_filter.hpp"

namespace lockstep::cpu {
namespace {

/// The angle that each view stands for in the integral over half a turn.
template <class W>
std::vector<W> view_weights(const std::vector<double>& angles) {
  constexpr W pi = std::numbers::pi_v<W>;
  const std::size_t count = angles.size();
  std::vector<std::pair<W, std::size_t>> views;
  views.reserve(count);
  for (std::size_t view = 0; view < count; ++view) {
    views.emplace_back(angles[view] - pi * std::floor(angles[view] / pi), view);
  }
  std::ranges::sort(views);

  std::vector<W> gap_after(count);
  for (std::size_t i = 0; i < count; ++i) {
    gap_after[i] = (i + 1 < count ? views[i + 1].first : views[0].first + pi) - views[i].first;
  }
  const auto widest = std::ranges::max_element(gap_after);
  if (ct::missing_wedge(angles) > 0) {
    *widest = 0;
    *widest = std::ranges::max(gap_after);
  }

  // Walk once around the circle from the widest gap, closing a direction at each real gap.
  std::vector<W> weights(count);
  std::vector<std::size_t> direction;
  W share = *widest / 2;
  for (std::size_t step = 1; step <= count; ++step) {
    const std::size_t i = (widest - gap_after.begin() + step) % count;
    direction.push_back(views[i].second);
    if (gap_after[i] <= ct::same_direction && step < count) {
      share += gap_after[i];
      continue;
    }
    share += gap_after[i] / 2;
    for (const std::size_t view : direction)
      weights[view] = share / static_cast<W>(direction.size());
    direction.clear();
    share = gap_after[i] / 2;
  }
  return weights;
}

}  // namespace

void fbp_filter(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  if (ct::is_offset(scan, task.parameters())) return fdk_filter(task);
  const double pixel = scan.axes[2].spacing > 0 ? scan.axes[2].spacing : 1;
  const Region& region = task.call.region;
  std::vector<long double> scales;
  with_precision(task, [&]<class T>(T) {
    const auto weights = view_weights<Wide<T>>(region.whole.attributes[attribute::angles]);
    for (Index view = 0; view < scan.extent(0); ++view)
      scales.push_back(weights[region.offset[0] + view] / pixel);
  });
  ramp_filter(task, task.input(), scales);
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
