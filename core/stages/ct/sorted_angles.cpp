#include "core/stages/ct/sorted_angles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

constexpr double half_turn = std::numbers::pi;

double wrapped_angle(double angle) {
  return angle - 2 * half_turn * std::floor(angle / (2 * half_turn));
}

}  // namespace

SortedAngles::SortedAngles(const std::vector<double>& angles) : order_(angles.size()) {
  const auto place = [&](Index view) { return wrapped_angle(angles[view]); };
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, place);
  std::vector<double> gaps{place(order_.front()) + 2 * half_turn - place(order_.back())};
  for (std::size_t i = 1; i < order_.size(); ++i)
    gaps.push_back(place(order_[i]) - place(order_[i - 1]));
  const auto widest = std::ranges::max_element(gaps) - gaps.begin();
  std::ranges::rotate(order_, order_.begin() + widest);
  std::ranges::rotate(gaps, gaps.begin() + widest);
  const double unseen = std::exchange(gaps.front(), 0);
  closed_ =
      unseen <= std::max(wedge_least, wedge_ratio * std::ranges::max(gaps)) && unseen < half_turn;
  start_ = place(order_.front());
  std::partial_sum(gaps.begin(), gaps.end(), std::back_inserter(turns_));
}

ViewBracket SortedAngles::at(double angle) const {
  const double turn = wrapped_angle(angle - start_);
  const auto next = std::ranges::upper_bound(turns_, turn) - turns_.begin();
  const bool beyond = next == std::ssize(turns_);
  if (next == 0 || (beyond && !closed_)) return {};
  const double gap = (beyond ? 2 * half_turn : turns_[next]) - turns_[next - 1];
  return {order_[next - 1], order_[beyond ? 0 : next],
          gap > 0 ? (turn - turns_[next - 1]) / gap : 0};
}

std::vector<Index> first_half_turn(const std::vector<double>& angles) {
  std::vector<Index> views;
  for (Index view = 0; view < std::ssize(angles); ++view) {
    if (wrapped_angle(angles[view] - angles[0] + same_direction) < half_turn) views.push_back(view);
  }
  return views;
}

std::vector<Index> conjugate_views(const SortedAngles& sorted, const std::vector<double>& angles) {
  constexpr Index most_views = 48;
  std::vector<Index> usable;
  for (const Index view : sorted.order()) {
    if (sorted.at(angles[view] + half_turn).first >= 0) usable.push_back(view);
  }
  std::vector<Index> views(std::min(most_views, std::ssize(usable)));
  for (Index i = 0; i < std::ssize(views); ++i)
    views[i] = usable[(2 * i + 1) * std::ssize(usable) / (2 * std::ssize(views))];
  return views;
}

Index conjugate_row(const ArraySpec& scan) {
  return std::clamp<Index>(std::llround(beam_of(scan, {}).center_row), 0, scan.extent(1) - 1);
}

Conjugates conjugates_of(const ArraySpec& scan) {
  const Beam beam = beam_of(scan, {});
  const std::vector<double>& angles = scan.attributes[attribute::angles];
  const SortedAngles sorted(angles);
  const Index last = scan.extent(2) - 1;
  std::vector<double> fans(2 * last + 1);
  for (Index offset = -last; beam.divergent && offset <= last; ++offset)
    fans[last + offset] =
        beam.fan_angle(static_cast<double>(offset) / 2 * beam.pixel / beam.detector);
  Conjugates found{conjugate_row(scan), conjugate_views(sorted, angles)};
  found.opposite.reserve(found.views.size() * fans.size());
  for (const Index view : found.views) {
    for (const double fan : fans)
      found.opposite.push_back(sorted.at(angles[view] + half_turn - 2 * fan));
  }
  return found;
}

}  // namespace lockstep::ct
