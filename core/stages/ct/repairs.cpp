#include "core/stages/ct/repairs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lockstep::ct {
namespace {

/// A pixel that is stuck has few steps, and one that flickers has more than those on both sides.
std::vector<Index> live_columns(std::span<const double> steps, double ratio) {
  constexpr Index reach = 5;
  std::vector<Index> live;
  for (Index c = 0; c < std::ssize(steps); ++c) {
    const double before = median_near(steps, std::max<Index>(0, c - reach), reach);
    const double after = median_near(steps, std::min(std::ssize(steps) - 1, c + reach), reach);
    if (steps[c] <= ratio * std::max(before, after) &&
        5 * ratio * steps[c] >= std::min(before, after))
      live.push_back(c);
  }
  return live;
}

/// A stripe begins and ends with opposite jumps in the columns' means. Returns the columns that are
/// stripes by themselves: such a pixel's error usually varies with the light, so no offset mends
/// it.
std::vector<Index> level_stripes(const std::vector<Index>& live, const std::vector<double>& means,
                                 const Parameters& parameters, std::span<Repair> repairs) {
  const Index count = std::ssize(live) - 1;
  std::vector<Index> lone;
  if (count < 2) return lone;
  std::vector<double> slopes(count);
  for (Index i = 0; i < count; ++i)
    slopes[i] = (means[i + 1] - means[i]) / static_cast<double>(live[i + 1] - live[i]);
  std::vector<double> jumps(count);
  std::vector<double> sizes(count);
  for (Index i = 0; i < count; ++i) {
    jumps[i] = (slopes[i] - median_near(slopes, i, 2)) * static_cast<double>(live[i + 1] - live[i]);
    sizes[i] = std::abs(slopes[i] - slopes[i > 0 ? i - 1 : 1]);
  }
  for (Index i = 0; i < count; ++i) {
    if (std::abs(jumps[i]) <= parameters.real("snr") * median_near(sizes, i, 15)) continue;
    for (Index j = i + 1; j < count && live[j] - live[i] <= parameters.integer("size"); ++j) {
      if (3 * std::abs(jumps[i] + jumps[j]) >= std::abs(jumps[i])) continue;
      for (Index k = i + 1; k <= j; ++k) repairs[live[k]].offset = (jumps[i] - jumps[j]) / 2;
      if (j == i + 1) lone.push_back(live[j]);
      i = j;
      break;
    }
  }
  return lone;
}

}  // namespace

double median_near(std::span<const double> values, Index at, Index reach) {
  std::array<double, 2 * longest_median_reach + 1> near;  // NOLINT(*-member-init)
  const auto end =
      std::copy(values.begin() + std::max<Index>(0, at - reach),
                values.begin() + std::min(std::ssize(values), at + reach + 1), near.begin());
  const auto middle = near.begin() + (end - near.begin()) / 2;
  std::nth_element(near.begin(), middle, end);
  return *middle;
}

void bridge_gaps(const std::vector<Index>& live, std::span<Repair> repairs) {
  auto next = live.begin();
  for (Index c = 0; c < std::ssize(repairs); ++c) {
    if (next != live.end() && *next < c) ++next;
    auto& [left, right, weight, offset] = repairs[c];
    right = live.empty() ? c : *(next == live.end() ? next - 1 : next);
    left = right <= c || next == live.begin() ? right : *(next - 1);
    weight = left < right ? static_cast<double>(c - left) / static_cast<double>(right - left) : 0;
  }
}

void plan_repairs(std::span<const double> sums, std::span<const double> steps, Index views,
                  const Parameters& parameters, std::vector<Repair>& repairs) {
  std::vector<Index> live = live_columns(steps, parameters.real("ratio"));
  std::vector<double> means(live.size());
  std::ranges::transform(live, means.begin(),
                         [&](Index c) { return sums[c] / static_cast<double>(views); });
  repairs.assign(sums.size(), {});
  for (const Index column : level_stripes(live, means, parameters, repairs))
    std::erase(live, column);
  bridge_gaps(live, repairs);
}

}  // namespace lockstep::ct
