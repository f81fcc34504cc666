// Finds runs of dead or hot columns, such as the gaps between modules, in the mean view.

#include <algorithm>
#include <cmath>

#include "core/array/order.hpp"
#include "core/stages/ct/find_axis.hpp"

namespace lockstep::ct {
namespace {

double contrast_in(std::span<const double> mean) {
  const Numbers levels(mean.begin(), mean.end());
  return value_at_rank(levels, 0.9) - value_at_rank(levels, 0.1);
}

/// A run begins and ends with a whole jump in one column, whereas rotation blurs an object's edge.
/// Each of its columns gets one vote, or `decisive` votes if the jump is twice the scan's contrast.
void vote_for_runs(std::span<const double> mean, double contrast, Index decisive, Shape& votes) {
  const Index count = std::ssize(mean) - 1;
  Numbers sizes(count);
  for (Index i = 0; i < count; ++i) sizes[i] = std::abs(mean[i + 1] - mean[i]);
  const double least = std::max(8 * value_at_rank(sizes, 0.75), 0.1 * contrast);
  const auto is_sharp = [&](Index i, Index outside) {
    return sizes[i] > least && sizes[i] > 5 * sizes[outside];
  };
  for (Index first = 1; first < count; ++first) {
    if (!is_sharp(first, first - 1)) continue;
    for (Index last = first + 1; last + 1 < count && last <= first + std::max<Index>(8, count / 16);
         ++last) {
      if (!is_sharp(last, last + 1) ||
          (mean[first + 1] > mean[first]) == (mean[last + 1] > mean[last]))
        continue;
      for (Index c = first; c <= last + 1; ++c)
        votes[c] += sizes[first] > 2 * contrast ? decisive : 1;
      first = last;
      break;
    }
  }
}

}  // namespace

std::vector<ColumnInterpolation> bridges_over_dead_runs(const AxisViews& views, AxisProbe& probe) {
  const Index columns = views.scan.extent(2);
  if (columns < 32) return {};
  Blends blends;
  for (Index row = 0; row < std::ssize(views.rows); ++row)
    views.add_mean(blends, {0, views.scan.extent(0)}, views.band({row, row + 1}),
                   1 + views.scan.extent(0) / 128);
  probe.blend(blends, 0.1);
  const Numbers means = probe.lines();
  const auto mean = [&](Index row) { return std::span(means).subspan(row * columns, columns); };
  double contrast = 0;
  for (Index row = 0; row < blends.size(); ++row)
    contrast = std::max(contrast, contrast_in(mean(row)));
  Shape votes(columns);
  for (Index row = 0; row < blends.size(); ++row)
    vote_for_runs(mean(row), contrast, blends.size(), votes);
  std::vector<Index> live;
  for (Index c = 0; c < columns; ++c) {
    if (3 * votes[c] < blends.size()) live.push_back(c);
  }
  if (std::ssize(live) == columns || 4 * std::ssize(live) < 3 * columns) return {};
  std::vector<ColumnInterpolation> bridges(columns);
  bridge_gaps(live, bridges);
  return bridges;
}

}  // namespace lockstep::ct
