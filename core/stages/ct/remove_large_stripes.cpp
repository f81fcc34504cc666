#include <algorithm>
#include <cmath>
#include <span>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/repairs.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

/// A stuck pixel has a smaller sum of steps than the columns on both sides, and a flickering one
/// has a larger sum.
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
                                 const Parameters& parameters,
                                 std::span<ColumnInterpolation> repairs) {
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

StageExample remove_large_stripes_example(Draw& draw) {
  return {parallel_example(draw, 180).inputs, {{"snr", 1.5}, {"ratio", 1.2}}};
}

}  // namespace

void plan_repairs(std::span<const double> sums, std::span<const double> steps, Index views,
                  const Parameters& parameters, std::vector<ColumnInterpolation>& repairs) {
  std::vector<Index> live = live_columns(steps, parameters.real("ratio"));
  std::vector<double> means(live.size());
  std::ranges::transform(live, means.begin(),
                         [&](Index c) { return sums[c] / static_cast<double>(views); });
  repairs.assign(sums.size(), {});
  for (const Index column : level_stripes(live, means, parameters, repairs))
    std::erase(live, column);
  bridge_gaps(live, repairs);
}

StageDeclaration remove_large_stripes() {
  return {
      .name = "remove_large_stripes",
      .summary = "Repairs dead columns, and levels stripes that are too wide for remove_stripes.",
      .definition =
          "In each row's sinogram, sum each column's absolute steps from view to view. A\n"
          "column is dead if its sum is over `ratio` times the median of 11 columns on\n"
          "both sides of it, or under 1 / (5 ratio) times both. It is interpolated\n"
          "linearly from the nearest live columns.\n"
          "Among the live columns, a jump is the slope of the columns' means less the\n"
          "median of 5 such slopes. A stripe begins at a jump of over `snr` times the\n"
          "median of 31 changes of slope. It ends within `size` columns, at the first\n"
          "jump that cancels two thirds of that one. The mean size of the two jumps is\n"
          "subtracted from the stripe, but a stripe of one column counts as dead. Values\n"
          "that are not finite count as 0.",
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "The scan without dead columns and wide stripes."}},
      .parameters = {integer("size", 40.0, {1, 10000}, "The width of the widest stripe to remove.",
                             "columns"),
                     real("snr", 10.0, {1, 1e9},
                          "The threshold for a stripe's edge. A lower one finds fainter stripes, "
                          "and more false ones."),
                     real("ratio", 2.0, {1.01, 1e9},
                          "The threshold for a dead column. A lower one finds more of them, and "
                          "more false ones.")},
      .comparison = {.rule = Comparison::Rule::exact},
      .float32_on_gpu = true,
      .example = remove_large_stripes_example,
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        return Derivation{.outputs = {scan_of(inputs)}, .splits = {{"row", "row"}}};
      }};
}

}  // namespace lockstep::ct
