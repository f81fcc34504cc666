// Finds the axis's column and the sense of rotation, from rays that are measured twice.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/array/selection.hpp"
#include "core/base/error.hpp"
#include "core/stages/ct/find_axis.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

/// Above these costs a scan counts as noisy, and as showing no axis.
constexpr double noisy_cost = 0.05;
constexpr double weak_cost = 0.5;

/// Detector lines whose rays pair up with opposite ones, at one smoothing.
class OpposedLines {
 public:
  /// A fan or a cone is read in `rows`, or else near the source's plane.
  OpposedLines(const AxisViews& views, AxisProbe& probe, double sigma,
               std::optional<Range> rows = {})
      : views_(views),
        probe_(probe),
        sigma_(sigma),
        last_(static_cast<double>(views.scan.extent(2) - 1)) {
    // What lies at the detector's edge moves by about sigma within this angle.
    const double blur = 2 * sigma / (last_ + 1);
    Blends blends;
    views.beam.divergent ? add_fans(blends, blur, rows.value_or(rows_near_the_plane()))
                         : add_parallels(blends, blur);
    if (!pairs_.empty()) probe.blend(blends, sigma);
  }

  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  [[nodiscard]] double sigma() const { return sigma_; }

  [[nodiscard]] Numbers costs(const Grid& grid, Index count, double sense) const {
    const double stride = std::floor(std::max(1.0, sigma_));
    double typical = 0, rays = 0;
    for (const PairSums& band : by_band(sums_at({last_ / 2}, last_, stride, sense))) {
      typical += band.sum_squared + band.difference_squared;
      rays += band.count;
    }
    const double damping = 1e-4 * typical / std::max(1.0, rays);
    Numbers all;
    while (std::ssize(all) < count) {
      Numbers centers(std::min<Index>(count - std::ssize(all), 1 + batch_ / std::ssize(pairs_)));
      for (std::size_t i = 0; i < centers.size(); ++i)
        centers[i] = grid.first + grid.step * static_cast<double>(all.size() + i);
      const std::vector<PairSums> sums = sums_at(centers, last_, stride, sense);
      for (std::size_t i = 0; i < centers.size(); ++i)
        all.push_back(cost_of(own(sums, i), centers[i], damping));
    }
    return all;
  }

  /// The centre of least mean squared difference `near` a first guess, and that difference. Every
  /// candidate is judged on the same rays.
  [[nodiscard]] std::pair<CenterEstimate, double> refine(double near, double within,
                                                         double sense) const {
    const double edge = std::min(near, last_ - near);
    const double step = std::ceil(within / 8) / 2;
    const auto side = static_cast<Index>(std::max(1.0, std::min(within, edge / 2) / step));
    Numbers centers(2 * side + 1);
    for (Index i = -side; i <= side; ++i)
      centers[side + i] = std::round(2 * near) / 2 + static_cast<double>(i) * step;
    const double stride = std::floor(std::max(1.0, sigma_ / 2));
    const std::vector<PairSums> sums =
        sums_at(centers, edge - static_cast<double>(side) * step, stride, sense);
    Numbers squares(centers.size());
    double rays = 0;
    for (std::size_t i = 0; i < centers.size(); ++i) {
      rays = 0;
      for (const PairSums& line : own(sums, i)) rays += line.count;
      squares[i] = differences(own(sums, i), near) / std::max(1.0, rays);
    }
    const Index best =
        std::clamp<Index>(std::ranges::min_element(squares) - squares.begin(), 1, 2 * side - 1);
    const double bend = squares[best - 1] - 2 * squares[best] + squares[best + 1];
    if (!(bend > 0)) return {{centers[best], HUGE_VAL}, squares[best]};
    const double center =
        centers[best] +
        step * std::clamp((squares[best - 1] - squares[best + 1]) / (2 * bend), -1.0, 1.0);
    if (step > 0.5) return refine(center, std::max(2.0, std::min(within / 2, step)), sense);
    // Smoothing leaves one independent value in 2 sqrt(pi) sigma columns.
    const double independent = std::max(1.0, rays * stride / (3.5 * sigma_));
    return {{center, squares[best] * 2 * step * step / (bend * independent)}, squares[best]};
  }

  /// The number of standard errors by which the views pair up better in reverse. What is the same
  /// in all views, such as stripes, cancels in this.
  [[nodiscard]] double evidence_of_reversal(double center) const {
    const std::vector<PairSums> forward = sums_at({center}, last_, 1, 1);
    const std::vector<PairSums> reversed = sums_at({center}, last_, 1, -1);
    const auto count = static_cast<double>(forward.size());
    double mean = 0, squares = 0;
    for (std::size_t i = 0; i < forward.size(); ++i) {
      const double gain = mismatch_of(forward[i]) - mismatch_of(reversed[i]);
      mean += gain / count;
      squares += gain * gain / count;
    }
    return count < 8 ? 0 : mean / std::sqrt((squares - mean * mean) / (count - 1) + 1e-12);
  }

 private:
  void add_parallels(Blends& blends, double blur) {
    const Index rows = std::ssize(views_.rows);
    bands_ = std::min<Index>(rows, 8);
    for (const double turn : views_.opposed_turns(8)) {
      for (Index band = 0; band < bands_; ++band) {
        const auto line = static_cast<double>(blends.size());
        pairs_.push_back({{line, 0, line, line}, {line + 1, 0, line + 1, line + 1}});
        for (const double direction : {turn, turn + std::numbers::pi})
          views_.add_line(blends, direction, 2 * blur,
                          views_.band({band * rows / bands_, (band + 1) * rows / bands_}));
      }
    }
  }

  /// Only rays near the source's plane come back along themselves.
  [[nodiscard]] Range rows_near_the_plane() const {
    const Beam& beam = views_.beam;
    const double reach = beam.cone ? std::max(static_cast<double>(views_.row_step) / 2,
                                              0.005 * beam.detector / beam.pixel_height)
                                   : HUGE_VAL;
    const auto first_beyond = [&](double row) {
      return std::ranges::count_if(views_.rows,
                                   [&](Index own) { return static_cast<double>(own) <= row; });
    };
    const Index first =
        std::min(first_beyond(beam.center_row - reach), std::ssize(views_.rows) - 1);
    return {first, std::max(first + 1, first_beyond(beam.center_row + reach))};
  }

  void add_fans(Blends& blends, double blur, Range rows) {
    constexpr Index fronts = 48;
    const double slope = views_.beam.pixel / views_.beam.detector;
    const double fan = 2 * views_.beam.fan_angle(slope * last_ / 2);
    const double span =
        views_.angles.is_closed() ? 2 * std::numbers::pi + fan : views_.angles.span();
    const double surplus = std::min(span - std::numbers::pi, std::numbers::pi);
    if (surplus <= 0) return;
    const double step = std::max(views_.step, blur);
    const double last = std::floor(span / step + 1e-6);
    for (Index line = 0; line <= static_cast<Index>(last); ++line)
      views_.add_line(blends, static_cast<double>(line) * step, step, views_.band(rows));
    const double arc = views_.angles.is_closed() ? surplus : surplus + fan;
    for (Index i = 0; i < fronts; ++i) {
      const double line = std::floor(arc * (static_cast<double>(i) + 0.5) / fronts / step);
      if (!pairs_.empty() && pairs_.back().front.line == line) continue;
      pairs_.push_back({.front = {line, 0, 0, last},
                        .back = {line + std::numbers::pi / step, -2 * slope / step, 0, last},
                        .bend = views_.beam.curved ? 0 : slope});
    }
  }

  [[nodiscard]] std::vector<PairSums> sums_at(const Numbers& centers, double most, double stride,
                                              double sense) const {
    std::vector<Pairing> pairings;
    pairings.reserve(centers.size() * pairs_.size());
    for (const double center : centers) {
      // The smoothing is one-sided at the detector's edge.
      const double edge = std::min({center, last_ - center, most});
      const double reach = std::max(edge - 2 * sigma_, edge / 2);
      const double first = std::ceil(center - reach) - center;
      for (Pairing pairing : pairs_) {
        pairing.back.slope *= sense;
        pairing.center = center;
        pairing.first = first;
        pairing.stride = stride;
        pairing.count = static_cast<Index>(std::floor(-2 * first / stride)) + 1;
        pairings.push_back(pairing);
      }
    }
    return probe_.match(pairings);
  }

  [[nodiscard]] std::span<const PairSums> own(const std::vector<PairSums>& sums,
                                              std::size_t candidate) const {
    return std::span(sums).subspan(candidate * pairs_.size(), pairs_.size());
  }

  [[nodiscard]] std::vector<PairSums> by_band(std::span<const PairSums> lines) const {
    std::vector<PairSums> bands(bands_);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      PairSums& band = bands[i % bands_];
      band.count += lines[i].count;
      band.difference_squared += lines[i].difference_squared;
      band.sum += lines[i].sum;
      band.sum_squared += lines[i].sum_squared;
    }
    return bands;
  }

  /// The sum of squared differences. A flickering beam offsets whole lines, so their mean
  /// difference is discounted where they overlap much. It counts where they overlap little, since
  /// short pieces of any two lines differ by little else.
  [[nodiscard]] double differences(std::span<const PairSums> lines, double center) const {
    const double forgiven =
        std::clamp(4 * std::min(center, last_ - center) / last_ - 0.25, 0.0, 1.0);
    double sum = 0;
    for (const PairSums& line : lines)
      sum += std::lerp(line.difference_squared, mismatch_of(line), forgiven);
    return std::max(sum, 0.0);
  }

  [[nodiscard]] double cost_of(std::span<const PairSums> lines, double center,
                               double damping) const {
    double contrast = 0, rays = 0;
    for (const PairSums& band : by_band(lines)) {
      contrast += contrast_of(band);
      rays += band.count;
    }
    const double mismatch = differences(lines, center) + damping * rays;
    return mismatch > 0 ? 2 * mismatch / (mismatch + contrast + damping * rays) : 1;
  }

  static constexpr Index batch_ = 2048;  ///< The number of pairings that are measured at a time.

  const AxisViews& views_;
  AxisProbe& probe_;
  double sigma_;
  double last_;
  Index bands_ = 1;
  std::vector<Pairing> pairs_;
};

/// The costs at one smoothing, and the centre and sense that they give.
struct Coarse {
  Numbers cost;
  double sigma = 0;
  double sense = 1;
  double center = 0;
  double least = 1;
};

Coarse search_coarsely(const OpposedLines& lines, const ArraySpec& curve, const AxisViews& views) {
  const Grid grid = grid_of(curve);
  Coarse found{lines.costs(grid, curve.size(), 1), lines.sigma()};
  const auto best_of = [&](const Numbers& cost) {
    return grid.first +
           grid.step * static_cast<double>(std::ranges::min_element(cost) - cost.begin());
  };
  if (views.beam.divergent) {
    const Numbers reversed = lines.costs(grid, curve.size(), -1);
    const double forward_misfit = lines.refine(best_of(found.cost), lines.sigma(), 1).second;
    const auto [center, misfit] = lines.refine(best_of(reversed), lines.sigma(), -1);
    // On a short scan the two senses pair different rays, of which more may be air.
    const double clear = views.angles.is_closed() ? 0.8 : 0.3;
    const bool steadily = views.angles.is_closed() && misfit < 0.99 * forward_misfit &&
                          lines.evidence_of_reversal(center.center) > 4;
    if (std::ranges::min(reversed) < std::ranges::min(found.cost) - 1e-7 &&
        (misfit < clear * forward_misfit || steadily)) {
      found.cost = reversed;
      found.sense = -1;
    }
  }
  found.center = best_of(found.cost);
  found.least = std::ranges::min(found.cost);
  return found;
}

/// Estimates the centre from opposed rays, and sets the cost, the sense and the counter at_edge in
/// `found`. `sigma` becomes the smoothing that was used.
std::optional<CenterEstimate> center_of_opposites(const AxisViews& views, AxisProbe& probe,
                                                  const ArraySpec& curve, double& sigma,
                                                  FoundAxis& found) {
  const auto width = static_cast<double>(views.scan.extent(2));
  const OpposedLines first(views, probe, std::max(sigma, width / 256));
  if (first.empty() || width < 4) return std::nullopt;
  Coarse coarse = search_coarsely(first, curve, views);
  if (const double wider = std::min(4 * coarse.sigma, width / 16);
      coarse.least > noisy_cost && wider > coarse.sigma) {
    const Coarse smoother = search_coarsely({views, probe, wider}, curve, views);
    if (smoother.least < coarse.least / 2) sigma = (coarse = smoother).sigma;
  }
  found.cost = coarse.cost;
  if (coarse.least > weak_cost) return std::nullopt;
  found.sense = coarse.sense;
  found.counts["at_edge"] =
      std::min(coarse.cost.front(), coarse.cost.back()) == coarse.least ? 1 : 0;
  CenterEstimate estimate =
      OpposedLines(views, probe, sigma).refine(coarse.center, 2 * coarse.sigma, coarse.sense).first;
  // Between views, and beyond the last, the lines are only fitted.
  const double gap = std::max(views.step, std::numbers::pi - views.angles.span());
  estimate.variance += std::pow(0.02 * gap * width, 2);
  return estimate;
}

std::optional<CenterEstimate> combined(std::optional<CenterEstimate> opposed,
                                       std::optional<CenterEstimate> masses) {
  if (!opposed || !masses) return opposed ? opposed : masses;
  if (!std::isfinite(opposed->variance)) return masses;
  const double variance = opposed->variance + masses->variance;
  const double apart = masses->center - opposed->center;
  if (apart * apart > 25 * variance) return opposed;
  return CenterEstimate{opposed->center + apart * opposed->variance / variance,
                        opposed->variance * masses->variance / variance};
}

}  // namespace

CenterEstimate center_in_rows(const AxisViews& views, AxisProbe& probe, Range rows, double sigma,
                              double within, const FoundAxis& found) {
  return OpposedLines(views, probe, std::max(sigma, within / 8), rows)
      .refine(found.center, within, found.sense)
      .first;
}

FoundAxis search_axis(const InputSpecs& inputs, const Call& call, AxisProbe& probe) {
  const Parameters& parameters = call.parameters;
  const ArraySpec& scan = inputs.at("input");
  const ArraySpec& curve = call.outputs.back();
  const auto stated = scan.attributes[attribute::center];
  const double usual = stated.value_or(
      scan.attributes[attribute::middle].value_or(static_cast<double>(scan.extent(2) - 1) / 2));
  FoundAxis found{.center = parameters.real("center", usual),
                  .cost = Numbers(curve.size(), 1),
                  .counts = {{"at_edge", 0}, {"odd_views", 0}, {"weak", 0}}};
  if (inputs.contains("vectors") || !scan.attributes.has("angles")) return found;

  AxisViews views(scan);
  found.counts["odd_views"] = views.drop_odd_views(probe);
  double sigma = parameters.real("smoothing");
  probe.bridges = bridges_over_dead_runs(views, probe);
  auto opposed = center_of_opposites(views, probe, curve, sigma, found);
  if (!opposed && !probe.bridges.empty()) {
    // A lone fibre on the axis looks like such a run.
    probe.bridges.clear();
    opposed = center_of_opposites(views, probe, curve, sigma, found);
  }
  const bool precise = opposed && opposed->variance < 0.01;
  const auto estimate = precise ? opposed : combined(opposed, center_of_masses(views, probe));
  const bool cautious = parameters.choice("fallback") != "refuse";
  const bool departs = estimate && std::pow(estimate->center - usual, 2) > 9 * estimate->variance;
  const bool decided = opposed || departs || (estimate && estimate->variance < 1);
  if (estimate && decided) found.center = cautious && !departs ? usual : estimate->center;
  if (opposed) search_tilt(views, probe, sigma, found);

  if (parameters.has("center") || (cautious && stated)) {
    found.center = parameters.real("center", usual);
    found.counts["at_edge"] = 0;
  } else if (!decided && !cautious &&
             views.angles.span() < (views.beam.divergent ? 180 : 169.99) * degree) {
    throw InputError(
        fmt::format("the views span {:.4g} degrees, and do not show where the axis is; check the "
                    "angles and their "
                    "unit (--set angles.unit=radians), or give the centre as a number",
                    views.angles.span() / degree));
  } else {
    found.counts["weak"] = decided ? 0 : 1;
  }
  return found;
}

}  // namespace lockstep::ct
