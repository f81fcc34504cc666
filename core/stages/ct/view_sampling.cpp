#include "core/stages/ct/view_sampling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep::ct {
namespace {

constexpr double pi = std::numbers::pi;

struct AngularGap {
  double width;
  double end;
};

/// The gaps between the angles on a circle of the given period, widest first.
std::vector<AngularGap> gaps_between(std::vector<double> angles, double period) {
  for (double& angle : angles) angle -= period * std::floor(angle / period);
  std::ranges::sort(angles);
  std::vector<AngularGap> gaps;
  double previous = angles.back() - period;
  for (const double angle : angles) {
    gaps.push_back({angle - previous, angle});
    previous = angle;
  }
  std::ranges::stable_sort(gaps, std::greater(), &AngularGap::width);
  return gaps;
}

double distance(double a, double b) { return std::abs(std::remainder(a - b, 2 * pi)); }

ViewInterpolation estimate_at(const std::vector<double>& angles, double direction) {
  const auto nearest =
      std::ranges::min_element(angles, {}, [&](double a) { return distance(a, direction); });
  // A baseline of twice the reach keeps extrapolation from amplifying noise.
  const double baseline = std::max(same_direction, 1.99 * distance(*nearest, direction));
  const auto next = std::ranges::min_element(angles, {}, [&](double a) {
    return distance(a, *nearest) < baseline ? 2 * pi : distance(a, direction);
  });
  const auto too_near = [&](double a) {
    return std::min(distance(a, *nearest), distance(a, *next)) < 0.99 * distance(*nearest, *next);
  };
  auto spare = std::ranges::min_element(
      angles, {}, [&](double a) { return too_near(a) ? 2 * pi : distance(a, direction); });
  if (too_near(*spare)) spare = next;
  return {direction, {nearest - angles.begin(), next - angles.begin(), spare - angles.begin()}};
}

}  // namespace

Index padded_length(Index columns) {
  for (Index unit = 16;; unit *= 2) {
    for (const Index factor : {4, 5, 6}) {
      if (factor * unit >= 2 * columns) return factor * unit;
    }
  }
}

bool one_direction(const std::vector<double>& angles) {
  return angles.size() < 2 || gaps_between(angles, pi)[1].width <= same_direction;
}

double missing_wedge(const std::vector<double>& angles) {
  if (one_direction(angles)) return 0;
  const std::vector<AngularGap> gaps = gaps_between(angles, pi);
  return gaps[0].width > std::max(wedge_least, wedge_ratio * gaps[1].width) ? gaps[0].width : 0;
}

std::vector<OpposedViews> opposed_views(const std::vector<double>& angles) {
  const AngularGap unseen = gaps_between(angles, 2 * pi).front();
  const double surplus = pi - unseen.width;  // How far the scan goes beyond half a turn.
  if (surplus < -wedge_least - same_direction) {
    throw InputError(fmt::format(
        "the views span {:.4g} degrees, and finding the axis takes 170 or more; check the angles "
        "and their unit (--set angles.unit=radians), or skip this stage and give the centre as a "
        "number",
        (pi + surplus) / degree));
  }
  const int count = std::clamp(static_cast<int>(surplus / (5 * degree)), 1, 16);
  std::vector<OpposedViews> pairs;
  for (int i = 0; i < count; ++i) {
    const double direction = unseen.end + surplus * (i + 0.5) / count;
    pairs.push_back({estimate_at(angles, direction), estimate_at(angles, direction + pi)});
  }
  return pairs;
}

std::vector<Index> sampled_rows(Index rows) {
  const Index count = std::min<Index>(rows, 32);
  std::vector<Index> sample(count);
  for (Index i = 0; i < count; ++i) sample[i] = (2 * i + 1) * rows / (2 * count);
  return sample;
}

}  // namespace lockstep::ct
