// Reconstructs the powers of a slice's line integrals for find_beam_hardening. Every beam is first
// sorted into parallel rays over half a turn. Lengths are in bins, as large as they are at the
// axis.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/stages/ct/find_beam_hardening.hpp"
#include "core/stages/ct/sorted_angles.hpp"

namespace lockstep::ct {
namespace {

void add_powers(Powers& sum, double weight, const Powers& term) {
  for (int n = 0; n < 3; ++n) sum[n] += weight * term[n];
}

/// A bin takes the median of the seven views about it if it exceeds every such median by half, as
/// where a pixel got no photons.
Numbers without_starved_bins(std::span<const double> sums, const Shape& views, Index bins) {
  const Index count = std::ssize(views);
  Shape medians(count * bins);
  double greatest = 0;
  for (Index i = 0; i < count * bins; ++i) {
    std::array<Index, 7> around{};
    const Index first = std::max<Index>(0, std::min(i / bins - 3, count - 7));
    for (Index k = 0; k < 7; ++k)
      around[k] = views[std::min(first + k, count - 1)] * bins + i % bins;
    std::ranges::nth_element(around, around.begin() + 3, {},
                             [&](Index bin) { return sums[3 * bin]; });
    medians[views[i / bins] * bins + i % bins] = around[3];
    greatest = std::max(greatest, sums[3 * around[3]]);
  }
  Numbers kept(sums.begin(), sums.end());
  for (Index i = 0; i < count * bins; ++i) {
    if (sums[3 * i] > 1.5 * greatest) std::copy_n(&sums[3 * medians[i]], 3, &kept[3 * i]);
  }
  return kept;
}

/// The mean powers of q / peak in the bins, less those of air.
class BinnedScan {
 public:
  BinnedScan(const HardeningSlice& slice, std::span<const double> sums)
      : angles(slice.angles),
        slice_(slice),
        sums_(without_starved_bins(sums, angles.order(), slice.bins)),
        views_(std::ssize(slice.angles)),
        count_(static_cast<double>(slice.bin_width * slice.rows.size())),
        center_((slice.beam.center + 0.5) / static_cast<double>(slice.bin_width) - 0.5),
        step_(slice.beam.divergent
                  ? static_cast<double>(slice.bin_width) * slice.beam.pixel / slice.beam.detector
                  : 0) {
    Numbers greatest(slice.bins);
    for (Index i = 0; i < views_ * slice.bins; ++i)
      greatest[i % slice.bins] = std::max(greatest[i % slice.bins], sums_[3 * i] / count_);
    peak = std::ranges::max(greatest);
    if (!(peak > 1e-6)) refuse_hardening("the rows that it reads show no object");
    measure_air();
    for (Index bin = 0; bin < slice.bins; ++bin) {
      if (greatest[bin] / peak - air_[0] > 0.1)
        radius = std::max(radius, distance_of(std::abs(static_cast<double>(bin) - center_)));
    }
    radius = std::min(radius + 6, static_cast<double>(slice.bins));
  }

  /// The parallel ray at `distance` from the axis, as the mean of the two times that it may be
  /// measured. Beyond the detector there is air. It is absent if no view has its direction.
  [[nodiscard]] std::optional<Powers> ray(double direction, double distance) const {
    if (std::abs(distance * step_) >= 1) return Powers{};
    const double fan = std::asin(distance * step_);
    const double aside = step_ == 0 ? distance : (slice_.beam.curved ? fan : std::tan(fan)) / step_;
    Powers sum{};
    int on_detector = 0;
    int measured = 0;
    for (const double side : {1, -1}) {
      const double bin = center_ + side * aside;
      if (!(bin >= 0 && bin < static_cast<double>(slice_.bins - 1))) continue;
      ++on_detector;
      const auto [first, second, later] =
          angles.at(direction + side * fan + (side < 0 ? std::numbers::pi : 0));
      if (first < 0) continue;
      ++measured;
      const auto left = static_cast<Index>(bin);
      const double right = bin - static_cast<double>(left);
      for (const auto& [view, share] : {std::pair(first, 1 - later), {second, later}}) {
        add_powers(sum, share * (1 - right), at(view, left));
        add_powers(sum, share * right, at(view, left + 1));
      }
    }
    if (measured == 0) return on_detector == 2 ? std::nullopt : std::optional(Powers{});
    return Powers{sum[0] / measured, sum[1] / measured, sum[2] / measured};
  }

  SortedAngles angles;
  double peak = 0;
  double radius = 0;  ///< That of a circle about the axis which holds the object and some air.

 private:
  [[nodiscard]] Powers at(Index view, Index bin) const {
    const double* sums = &sums_[3 * (view * slice_.bins + bin)];
    const double unit = count_ * peak;
    return {sums[0] / unit - air_[0], sums[1] / (unit * peak) - air_[1],
            sums[2] / (unit * peak * peak) - air_[2]};
  }

  [[nodiscard]] double distance_of(double aside) const {
    return step_ == 0 ? aside : std::sin(slice_.beam.fan_angle(aside * step_)) / step_;
  }

  /// On a whole turn, the object may leave the detector on the side that is nearer to the axis.
  void measure_air() {
    const Index last = slice_.bins - 1;
    const Shape edges = angles.is_closed()
                            ? Shape{2 * center_ < static_cast<double>(last) ? last : 0}
                            : Shape{0, last};
    Powers air{};
    for (const Index bin : edges) {
      Powers mean{};
      Index covered = 0;
      for (Index view = 0; view < views_; ++view) {
        add_powers(mean, 1 / static_cast<double>(views_), at(view, bin));
        covered += at(view, bin)[0] > 0.15 ? 1 : 0;
      }
      if (mean[0] > 0.04 || 50 * covered > views_)
        refuse_hardening(
            "there is no air at the detector's edge, so the object is wider than the detector, or "
            "the flats do not suit the scan");
      add_powers(air, 1 / static_cast<double>(edges.size()), mean);
    }
    air_ = air;
  }

  const HardeningSlice& slice_;
  Numbers sums_;
  Index views_;
  double count_;   ///< The pixels in a bin.
  double center_;  ///< The axis's bin.
  double step_;    ///< A bin over the detector's distance, or 0 for a parallel beam.
  Powers air_{};
};

/// Parallel views in even steps over half a turn, each with `side` rays about the axis.
struct ParallelViews {
  Index side;
  Numbers directions;
  std::vector<Powers> rays;
};

/// A scan of many views is averaged down to at most 360. A ray that is missing is taken from the
/// direction before.
ParallelViews parallel_views(const BinnedScan& scan, const Numbers& angles) {
  constexpr double pi = std::numbers::pi;
  const double span = scan.angles.is_closed() ? 2 * pi : std::max(scan.angles.span(), pi / 2);
  const double gaps = static_cast<double>(angles.size()) - (scan.angles.is_closed() ? 0 : 1);
  const Index measured = std::max<Index>(1, std::llround(gaps * pi / span));
  const Index merged = (measured + 359) / 360;
  const Index count = measured / merged;
  const double step = pi / static_cast<double>(count * merged);
  // The half turn begins just past the first view, so that rounding does not put it before.
  const double start = angles[scan.angles.order().front()] + 1e-9;
  const auto reach = static_cast<Index>(std::ceil(scan.radius));
  ParallelViews views{2 * reach + 1, Numbers(count), std::vector<Powers>(count * (2 * reach + 1))};
  for (Index view = 0; view < count; ++view)
    views.directions[view] = step * static_cast<double>(view * merged);
  Index missing = 0;
  for (Index i = 0; i < views.side; ++i) {
    const auto distance = static_cast<double>(i - reach);
    Powers last = scan.ray(start - step, distance).value_or(Powers{});
    for (Index k = 0; k < count * merged; ++k) {
      const std::optional ray = scan.ray(start + step * static_cast<double>(k), distance);
      missing += ray ? 0 : 1;
      last = ray.value_or(last);
      add_powers(views.rays[k / merged * views.side + i], 1 / static_cast<double>(merged), last);
    }
  }
  if (100 * missing > views.side * count * merged + 100 * views.side)
    refuse_hardening(
        fmt::format("the views span {:.4g} degrees, and do not show the object from all "
                    "sides",
                    scan.angles.span() / degree));
  return views;
}

/// Convolves each view with the ramp under Hann's window.
void filter_views(ParallelViews& views) {
  const auto ramp = [](Index n) {
    if (n % 2 == 0) return n == 0 ? 0.25 : 0.0;
    return -1 / std::pow(std::numbers::pi * static_cast<double>(n), 2);
  };
  Numbers taps(views.side);
  for (Index n = 0; n < views.side; ++n) taps[n] = (ramp(n - 1) + 2 * ramp(n) + ramp(n + 1)) / 4;
  parallel_for(std::ssize(views.directions), {}, [&](Index view) {
    const auto line = std::span(views.rays).subspan(view * views.side, views.side);
    std::vector<Powers> filtered(views.side);
    for (Index i = 0; i < views.side; ++i) {
      for (Index j = 0; j < views.side; ++j)
        add_powers(filtered[i], taps[std::abs(i - j)], line[j]);
    }
    std::ranges::copy(filtered, line.begin());
  });
}

/// The scale and the orientation of the images do not matter to the fit.
std::vector<Powers> project_back(const ParallelViews& views) {
  const Index side = views.side;
  const double middle = static_cast<double>(side - 1) / 2;
  std::vector<Powers> pixels(side * side, {NAN, NAN, NAN});
  parallel_for(side - 2, {}, [&](Index inner) {
    const Index row = inner + 1;
    const double y = static_cast<double>(row) - middle;
    const auto half = static_cast<Index>(std::sqrt((middle - 1) * (middle - 1) - y * y));
    Powers* on_axis = &pixels[row * side + side / 2];
    std::fill(on_axis - half, on_axis + half + 1, Powers{});
    for (Index view = 0; view < std::ssize(views.directions); ++view) {
      const double first = middle + y * std::sin(views.directions[view]);
      const double step = std::cos(views.directions[view]);
      for (Index x = -half; x <= half; ++x) {
        const double place = first + static_cast<double>(x) * step;
        const auto left = static_cast<Index>(place);
        const double right = place - static_cast<double>(left);
        add_powers(on_axis[x], 1 - right, views.rays[view * side + left]);
        add_powers(on_axis[x], right, views.rays[view * side + left + 1]);
      }
    }
  });
  return pixels;
}

}  // namespace

PowerImages reconstruct_powers(const HardeningSlice& slice, std::span<const double> sums) {
  const BinnedScan scan(slice, sums);
  ParallelViews views = parallel_views(scan, slice.angles);
  filter_views(views);
  return {views.side, project_back(views), scan.peak};
}

}  // namespace lockstep::ct
