// The noise floor of otsu. Otsu's level always splits the values in two, even if they are all
// noise.

#include <algorithm>
#include <numeric>

#include "core/stages/images/definitions.hpp"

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

bool has_valley(const Cumulative& sums, Index dark, Index bright) {
  const Index reach = std::max<Index>(1, (bright - dark) / 4);
  const auto near = [&](Index bin) { return sums.count(bin - reach, bin + reach); };
  return 10 * near((dark + bright) / 2) < 8 * std::min(near(dark), near(bright));
}

/// Two populations are distinct if their medians are far apart for the dark one's spread, or if a
/// valley lies between them.
bool parts_two_populations(const Cumulative& sums, Index bins, Index edge) {
  const Index dark = sums.percentile({0, edge}, 50);
  const Index bright = sums.percentile({edge, bins}, 50);
  const Index spread =
      std::max<Index>(2, sums.percentile({0, edge}, 84) - sums.percentile({0, edge}, 16));
  return 2 * (bright - dark) > 5 * spread || has_valley(sums, dark, bright);
}

/// The edge that lies halfway from the median to the mean of the bins from itself up to `end`, and
/// is at least `floor`.
Index edge_by_means(const Shape& counts, const Cumulative& sums, Index median, Index floor,
                    Index end) {
  Index edge = floor;
  for (int round = 0; round < 8 && sums.count(edge, end) > 0; ++round) {
    Index moment = 0;
    for (Index bin = edge; bin < end; ++bin) moment += bin * counts[bin];
    edge = std::max(floor, (median + moment / sums.count(edge, end)) / 2);
  }
  return edge;
}

/// The edge above the noise of the bins below `end`. Denoised noise has long tails, which `by_tail`
/// allows for.
Index edge_by_noise(const Shape& counts, const Cumulative& sums, Index end, double deviations,
                    bool by_tail) {
  const Index median = sums.percentile({0, end}, 50);
  const double tail =
      by_tail ? static_cast<double>(sums.percentile({0, end}, 99) - median) / 2.33 : 0;
  const double deviation =
      std::max({1.0, tail, static_cast<double>(median - sums.percentile({0, end}, 16))});
  return edge_by_means(counts, sums, median,
                       std::min(end, median + 1 + static_cast<Index>(deviations * deviation)), end);
}

/// A few very bright values draw Otsu's level above the objects, which then lie beyond a valley
/// below it.
Index edge_below_outliers(const Shape& counts, const Cumulative& sums, Index edge,
                          double deviations) {
  const Index lower = edge_by_noise(counts, sums, edge, deviations, false);
  if (sums.count(lower, edge) <= 6 * sums.count(edge, std::ssize(counts))) return edge;
  return has_valley(sums, sums.percentile({0, lower}, 50), sums.percentile({lower, edge}, 50))
             ? edge_below_outliers(counts, sums, lower, deviations)
             : edge;
}

}  // namespace

Index edge_above_noise(const Shape& counts, Index edge, double deviations) {
  const Index bins = std::ssize(counts);
  const Cumulative sums(counts);
  if (deviations == 0 || edge == 0) return edge;
  // In noise alone Otsu's level lies by the median. Faint objects draw it up before they leave a
  // valley.
  const Index median = sums.percentile({0, bins}, 50);
  const bool drawn_up =
      3 * static_cast<double>(edge - median) >
      deviations * static_cast<double>(std::max<Index>(1, median - sums.percentile({0, bins}, 16)));
  return drawn_up || parts_two_populations(sums, bins, edge)
             ? edge_below_outliers(counts, sums, edge, deviations)
             : edge_by_noise(counts, sums, bins, deviations, true);
}

}  // namespace lockstep::images
