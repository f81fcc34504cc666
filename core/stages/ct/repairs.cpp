#include "core/stages/ct/repairs.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/stages/declarations.hpp"

namespace lockstep::ct {

double median_near(std::span<const double> values, Index at, Index reach) {
  std::array<double, 2 * longest_median_reach + 1> near;  // NOLINT(*-member-init)
  const auto end =
      std::copy(values.begin() + std::max<Index>(0, at - reach),
                values.begin() + std::min(std::ssize(values), at + reach + 1), near.begin());
  const auto middle = near.begin() + (end - near.begin()) / 2;
  std::nth_element(near.begin(), middle, end);
  return *middle;
}

void bridge_gaps(const std::vector<Index>& live, std::span<ColumnInterpolation> repairs) {
  auto next = live.begin();
  for (Index c = 0; c < std::ssize(repairs); ++c) {
    if (next != live.end() && *next < c) ++next;
    auto& [left, right, weight, offset] = repairs[c];
    right = live.empty() ? c : *(next == live.end() ? next - 1 : next);
    left = right <= c || next == live.begin() ? right : *(next - 1);
    weight = left < right ? static_cast<double>(c - left) / static_cast<double>(right - left) : 0;
  }
}

}  // namespace lockstep::ct
