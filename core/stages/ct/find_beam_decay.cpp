#include "core/stages/ct/find_beam_decay.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

double mean_over(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_over(std::span<const double> values) {
  const double mean = mean_over(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / static_cast<double>(values.size());
}

/// One end of one row. In air its two strips differ only by noise and their pixels' gains.
struct RowEnd {
  RowEnd(std::span<const double> outer, std::span<const double> inner) : levels(outer.size()) {
    Numbers rises(outer.size());
    for (std::size_t view = 0; view < outer.size(); ++view) {
      levels[view] = (inner[view] + outer[view]) / 2;
      rises[view] = inner[view] - outer[view];
      if (view > 0)
        noise += std::pow(rises[view] - rises[view - 1], 2) /
                 (2 * static_cast<double>(outer.size() - 1));
    }
    level = mean_over(levels);
    rise = mean_over(rises);
    wander = variance_over(rises) - noise * (1 + 4 / std::sqrt(static_cast<double>(outer.size())));
  }

  Numbers levels;
  double level = 0;
  double rise = 0;    ///< The mean rise from the outer strip to the inner.
  double noise = 0;   ///< The variance of the rise from view to view.
  double wander = 0;  ///< Its further variance, from an object that passes.
};

/// The ends' mean rise from strip to strip, and twice its standard error.
std::pair<double, double> rise_of(const std::vector<RowEnd>& ends) {
  Numbers rises(ends.size());
  std::ranges::transform(ends, rises.begin(), &RowEnd::rise);
  return {mean_over(rises),
          2 * std::sqrt(variance_over(rises) / static_cast<double>(rises.size()))};
}

/// Keeps the ends that nothing passes through, that are about as clear as the clearest, and that
/// are level.
std::vector<RowEnd> ends_in_air(std::vector<RowEnd> ends, double deepest, double strips_to_middle) {
  const double contrast = deepest - std::ranges::min(ends, {}, &RowEnd::level).level;
  std::erase_if(ends,
                [&](const RowEnd& end) { return !(end.wander <= std::pow(0.002 * contrast, 2)); });
  if (ends.empty() || !(contrast > 0)) return {};
  const RowEnd clearest = std::ranges::min(ends, {}, &RowEnd::level);
  std::ranges::stable_sort(ends, {}, [](const RowEnd& end) { return std::abs(end.rise); });
  const double limit =
      clearest.level + 0.03 * contrast + 2 * std::abs(ends[(ends.size() - 1) / 2].rise);
  std::erase_if(ends, [&](const RowEnd& end) { return end.level > limit; });
  const auto [rise, doubt] = rise_of(ends);
  return (rise - doubt) * strips_to_middle > 0.25 * contrast ? std::vector<RowEnd>() : ends;
}

/// Whether the ends' level is that of air. Flats of a longer exposure leave a level that is flat,
/// whereas the level inside a wide sample slopes.
bool is_level_of_air(const std::vector<RowEnd>& ends, double least, double strips_to_middle) {
  constexpr double near_the_flats = 0.25;
  if (least < near_the_flats) return true;
  const auto [rise, doubt] = rise_of(ends);
  return (std::abs(rise) - doubt) * strips_to_middle < 0.03 * least &&
         (std::abs(rise) + doubt) * strips_to_middle < 0.2 * least;
}

/// Keeps the mean, the slow part and the fast part of the levels, each only as far as it exceeds
/// its noise.
Numbers beyond_noise(const Numbers& levels, double noise, double mean_error) {
  const Index views = std::ssize(levels);
  const Index reach = std::max<Index>(1, views / 32);
  const double mean = mean_over(levels);
  Numbers slow(views);
  Numbers quick(views);
  for (Index view = 0; view < views; ++view) {
    const Index first = std::clamp<Index>(view - reach, 0, views - 2 * reach - 1);
    slow[view] = mean_over(std::span(levels).subspan(first, 2 * reach + 1)) - mean;
    quick[view] = levels[view] - mean - slow[view];
  }
  const auto gain = [](double variance, double expected) {
    return variance > 3 * expected ? 1 - expected / variance : 0;
  };
  const double of_slow = gain(variance_over(slow), noise / static_cast<double>(2 * reach + 1));
  const double of_quick = gain(variance_over(quick), noise);
  const double steady = std::abs(mean) > 3 * mean_error ? mean : 0;
  for (Index view = 0; view < views; ++view)
    slow[view] = steady + of_slow * slow[view] + of_quick * quick[view];
  return slow;
}

StageExample find_beam_decay_example(Draw& draw) {
  const Array seen = off_axis_example(draw).inputs["input"];
  const double peak = std::max(1e-30, std::ranges::max(values_of(seen)));
  return {{{"input", array_from(seen.spec(),
                                [&](Index i) {
                                  const Index view = i / seen.spec().stride(0);
                                  return seen.at(i) / peak + 0.003 * static_cast<double>(view);
                                })}},
          {}};
}

}  // namespace

std::vector<Strip> decay_strips(Index columns) {
  const Index width = std::clamp<Index>(columns / 40, columns >= 4 ? 2 : 1, columns);
  const Index second = std::min(width, columns - width);
  const Index step = (columns + 31) / 32;
  return {{0, 1, width},
          {second, 1, width},
          {columns - 1, -1, width},
          {columns - 1 - second, -1, width},
          {0, step, columns / step}};
}

Numbers decay_levels(std::span<const double> means, Index views, Index columns) {
  Numbers levels(views);
  if (views < 8 || columns < 16) return levels;
  std::vector<RowEnd> ends;
  double deepest = -HUGE_VAL;
  for (auto rest = means; !rest.empty(); rest = rest.subspan(5 * views)) {
    const auto strip = [&](Index number) { return rest.subspan(number * views, views); };
    ends.emplace_back(strip(0), strip(1));
    ends.emplace_back(strip(2), strip(3));
    deepest = std::max(deepest, mean_over(strip(4)));
  }
  const double strips_to_middle =
      static_cast<double>(columns) / static_cast<double>(2 * decay_strips(columns)[0].count);
  ends = ends_in_air(ends, deepest, strips_to_middle);
  const auto count = static_cast<double>(ends.size());
  double noise = 0;
  double gain_errors = 0;
  for (const RowEnd& end : ends) {
    for (Index view = 0; view < views; ++view) levels[view] += end.levels[view] / count;
    noise += end.noise / (4 * count * count);
    gain_errors += end.rise * end.rise / (8 * count);
  }
  if (!is_level_of_air(ends, std::ranges::min(levels), strips_to_middle)) return Numbers(views);
  return beyond_noise(levels, noise, std::sqrt(gain_errors + noise / static_cast<double>(views)));
}

StageDeclaration find_beam_decay() {
  return {
      .name = "find_beam_decay",
      .summary = "Finds how the beam changed from view to view, from the air beside the object.",
      .definition =
          "This is air normalisation. In up to 32 rows, take the means of the two\n"
          "outermost strips at each end of the row, each a fortieth of the columns wide.\n"
          "An end is in air if:\n"
          "- the difference between its strips is steady over the views;\n"
          "- it is about as clear as the clearest end;\n"
          "- such ends do not rise towards the object; and\n"
          "- they are below 0.25 in some view, or else are flat.\n"
          "The result is the mean of those ends in each view. Its constant, slow and fast\n"
          "parts each count only as far as they exceed their noise. With no air the\n"
          "result is 0. Values that are not finite count as 0.",
      .citations = {"Rivers (2012), Proc. SPIE 8506, 85060U"},
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "The line integral of air in each view."}},
      .comparison = {.rule = Comparison::Rule::exact},
      .float32_on_gpu = true,
      .example = find_beam_decay_example,
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        const ArraySpec& scan = scan_of(inputs);
        const Shape rows = sampled_rows(scan.extent(1));
        return Derivation{.outputs = {{.axes = {scan.axes[0]}}},
                          .scratch = {.shared = 100 * scan.extent(0) * std::ssize(rows)},
                          .picks = Picks{1, rows}};
      }};
}

}  // namespace lockstep::ct
