// Finds the tilt of the axis, as the line about which opposed views are mirror images.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stages/ct/find_axis.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

constexpr double greatest_tilt = 5 * degree;

/// A candidate for the axis, as a line on the detector.
struct AxisLine {
  double center;
  double shift;  ///< The columns that the axis moves by in half of the detector's height.
  double cost = 0;
};

class TiltSearch {
 public:
  TiltSearch(const AxisViews& views, AxisProbe& probe)
      : views_(views),
        probe_(probe),
        rows_(std::ssize(views.rows)),
        turns_(views.beam.divergent ? Numbers{0} : views.opposed_turns(4)) {}

  /// Rows are blended with their neighbours, or interpolating between them would lower the noise
  /// and so favour any tilt.
  void blend(double sigma) {
    sigma_ = sigma;
    Blends blends;
    const Index images = views_.beam.divergent ? 1 : 2 * std::ssize(turns_);
    for (Index line = 0; line < images * rows_; ++line) {
      const Index row = line % rows_;
      Numbers shares(rows_);
      for (const Index near : {row - 1, row, row, row + 1})
        shares[std::clamp<Index>(near, 0, rows_ - 1)] += 0.25;
      if (views_.beam.divergent) {
        views_.add_mean(blends, {0, views_.scan.extent(0)}, shares);
      } else {
        const double turn =
            turns_[line / rows_ / 2] + (line / rows_ % 2 == 1 ? std::numbers::pi : 0);
        views_.add_line(blends, turn, 4 * sigma / static_cast<double>(views_.scan.extent(2)),
                        shares);
      }
    }
    probe_.blend(blends, sigma);
  }

  /// A grid of 2 `across` + 1 centres for each of 2 `along` + 1 shifts, with their costs.
  std::vector<AxisLine> around(AxisLine middle, double step, int across, int along) {
    std::vector<AxisLine> candidates;
    std::vector<Pairing> pairings;
    for (int j = -along; j <= along; ++j) {
      for (int i = -across; i <= across; ++i)
        add_pairings(pairings, candidates.emplace_back(
                                   AxisLine{middle.center + i * step, middle.shift + j * step}));
    }
    const std::vector<PairSums> sums = probe_.match(pairings);
    const std::size_t each = sums.size() / candidates.size();
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      double mismatch = 0, contrast = 0;
      for (const PairSums& own : std::span(sums).subspan(i * each, each)) {
        mismatch += mismatch_of(own);
        contrast += contrast_of(own);
      }
      candidates[i].cost = contrast > 0 ? mismatch / (mismatch + contrast) : 1;
    }
    return candidates;
  }

  /// Goes downhill in steps that halve, down to `finest`.
  AxisLine descend(AxisLine from, double step, double finest, int along) {
    for (int moves = 0; step >= finest; ++moves) {
      const std::vector<AxisLine> near = around(from, step, 1, along);
      const AxisLine best = std::ranges::min(near, {}, &AxisLine::cost);
      const bool lower = best.cost < (1 - 1e-6) * near[near.size() / 2].cost - 1e-12;
      from = lower ? best : near[near.size() / 2];
      if (!lower || moves >= 24) step /= 2;
    }
    return from;
  }

  [[nodiscard]] double slope_of(const AxisLine& axis) const {
    return 2 * axis.shift / static_cast<double>(views_.scan.extent(1));
  }

 private:
  void add_pairings(std::vector<Pairing>& pairings, const AxisLine& axis) const {
    const double slope = slope_of(axis);
    const auto last = static_cast<double>(views_.scan.extent(2) - 1);
    const double climb = slope * std::pow(views_.beam.pixel / views_.beam.pixel_height, 2) /
                         static_cast<double>(views_.row_step);
    const double stride = std::max({1.0, sigma_ / 2, last / 512});
    for (Index i = 0; i < std::ssize(turns_) * rows_; ++i) {
      const Index row = i % rows_;
      const auto track = [&](Index image, double rise) {
        const auto top = static_cast<double>(views_.beam.divergent ? 0 : image * rows_);
        return Track{top + static_cast<double>(row), rise, top,
                     top + static_cast<double>(rows_ - 1)};
      };
      const double center =
          axis.center + slope * (static_cast<double>(views_.rows[row]) - views_.beam.center_row);
      const auto half =
          static_cast<Index>(std::max(0.0, std::min(center, last - center) - sigma_) / stride);
      pairings.push_back({track(i / rows_ * 2, -climb), track(i / rows_ * 2 + 1, climb), center,
                          -stride * (static_cast<double>(half) - 0.5), stride, 2 * half});
    }
  }

  const AxisViews& views_;
  AxisProbe& probe_;
  Index rows_;
  Numbers turns_;
  double sigma_ = 1;
};

/// A short scan's mean view is not symmetric, so a line is fitted to the centres of its rows. Off a
/// cone's plane, opposed rays pass at different heights, where an object that leans mimics a tilt
/// of up to about an eighth of the fan's angle.
void fit_tilt_to_rows(const AxisViews& views, AxisProbe& probe, double sigma, double widest,
                      FoundAxis& found) {
  constexpr Index bands = 8;
  const Index rows = std::ssize(views.rows);
  double total = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, used = 0;
  for (Index band = 0; band < bands; ++band) {
    const Range own{band * rows / bands, (band + 1) * rows / bands};
    const CenterEstimate estimate =
        center_in_rows(views, probe, own, sigma, 2 + 1.5 * widest, found);
    if (!(estimate.variance < 1)) continue;
    const double weight = 1 / (estimate.variance + 0.01);
    const double row = static_cast<double>(views.rows[own.from] + views.rows[own.to - 1]) / 2 -
                       views.beam.center_row;
    const double aside = estimate.center - found.center;
    total += weight;
    x += weight * row;
    y += weight * aside;
    xx += weight * row * row;
    xy += weight * row * aside;
    yy += weight * aside * aside;
    ++used;
  }
  if (used < 5) return;
  const double spread = xx - x * x / total;
  const double slope = (xy - x * y / total) / spread;
  const double scatter = std::max(1.0, (yy - y * y / total - slope * slope * spread) / (used - 2));
  const double tilt = std::atan(slope * views.beam.pixel / views.beam.pixel_height);
  const double fan = 2 * std::atan(static_cast<double>(views.scan.extent(2)) / 2 *
                                   views.beam.pixel / views.beam.detector);
  if (slope * slope * spread < 25 * scatter || (views.beam.cone && std::abs(tilt) < fan / 8))
    return;
  found.center += (y - slope * x) / total;
  found.tilt = tilt / degree;
}

}  // namespace

void search_tilt(const AxisViews& views, AxisProbe& probe, double sigma, FoundAxis& found) {
  constexpr double finest = 1.0 / 64;
  constexpr double least_shift = 0.25;
  const double aspect = views.beam.pixel_height / views.beam.pixel;
  const auto height = static_cast<double>(views.scan.extent(1));
  // Beyond the second limit, a row's mirror image would mostly lie off the detector.
  const double widest = height / 2 * aspect *
                        std::min(std::tan(greatest_tilt),
                                 height * aspect / static_cast<double>(views.scan.extent(2)));
  if (views.beam.tilt != 0 || views.beam.curved) return;
  if (views.rows.size() < 8 || widest < 2 * least_shift) return;
  if (views.beam.divergent && !views.angles.is_closed())
    return fit_tilt_to_rows(views, probe, sigma, widest, found);
  if (views.opposed_turns(1).empty()) return;

  TiltSearch search(views, probe);
  const double step = widest / 4;
  search.blend(std::max(sigma, step / 2));
  AxisLine best =
      std::ranges::min(search.around({found.center, 0}, step, 2, 4), {}, &AxisLine::cost);
  if (step / 2 > sigma) {
    best = search.descend(best, step / 2, sigma, 1);
    search.blend(sigma);
  }
  best = search.descend(best, std::min(step / 2, sigma), finest, 1);
  if (std::abs(best.shift) < least_shift || std::abs(best.shift) > 1.5 * widest) return;
  if (!(best.cost + 1e-9 < 0.7 * search.descend({found.center, 0}, 0.5, finest, 0).cost)) return;
  found.center = best.center;
  found.tilt = std::atan(search.slope_of(best) / aspect) / degree;
}

}  // namespace lockstep::ct
