// Otsu's level always parts the values in two, also where they are all noise.

#include <algorithm>
#include <numeric>

#include "core/images/stages.hpp"

namespace lockstep::images {
namespace {

class Cumulative {
 public:
  explicit Cumulative(const Shape& counts) : below_(counts.size() + 1) {
    std::partial_sum(counts.begin(), counts.end(), below_.begin() + 1);
  }

  [[nodiscard]] Index count(Index from, Index to) const {
    const auto at = [&](Index edge) {
      return below_[std::clamp<Index>(edge, 0, std::ssize(below_) - 1)];
    };
    return at(to) - at(from);
  }

  /// The bin that holds that percentile of the values in some bins.
  [[nodiscard]] Index percentile(Range bins, Index percent) const {
    return std::ranges::upper_bound(below_,
                                    below_[bins.from] + count(bins.from, bins.to) * percent / 100) -
           below_.begin() - 1;
  }

 private:
  Shape below_;
};

/// Their medians are far apart for the dark one's spread, or a valley lies between them.
bool parts_two_populations(const Cumulative& sums, Index bins, Index edge) {
  const Index dark = sums.percentile({0, edge}, 50);
  const Index bright = sums.percentile({edge, bins}, 50);
  const Index spread =
      std::max<Index>(2, sums.percentile({0, edge}, 84) - sums.percentile({0, edge}, 16));
  const Index reach = std::max<Index>(1, (bright - dark) / 4);
  const auto near = [&](Index bin) { return sums.count(bin - reach, bin + reach); };
  return 2 * (bright - dark) > 5 * spread ||
         10 * near((dark + bright) / 2) < 8 * std::min(near(dark), near(bright));
}

}  // namespace

Index edge_above_noise(const Shape& counts, Index edge, double deviations) {
  const Index bins = std::ssize(counts);
  const Cumulative sums(counts);
  if (deviations == 0 || edge == 0 || parts_two_populations(sums, bins, edge)) return edge;
  const Index median = sums.percentile({0, bins}, 50);
  const auto deviation =
      static_cast<double>(std::max<Index>(1, median - sums.percentile({0, bins}, 16)));
  const Index floor = edge =
      std::min(bins, median + 1 + static_cast<Index>(deviations * deviation));
  for (int round = 0; round < 8 && sums.count(edge, bins) > 0; ++round) {
    Index moment = 0;
    for (Index bin = edge; bin < bins; ++bin) moment += bin * counts[bin];
    edge = std::max(floor, (median + moment / sums.count(edge, bins)) / 2);
  }
  return edge;
}

}  // namespace lockstep::images
