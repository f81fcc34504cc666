// Describes the blends of a scan's lines that find_axis asks a backend for.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stages/ct/find_axis.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

ArraySpec with_all_rows(ArraySpec scan) {
  if (const auto rows = scan.attributes[attribute::picked_from])
    scan.axes[1].size = std::llround(*rows);
  return scan;
}

}  // namespace

AxisViews::AxisViews(const ArraySpec& input)
    : scan(with_all_rows(input)),
      beam(beam_of(scan, {})),
      angles(scan.attributes[attribute::angles]),
      row_step((scan.extent(1) + 31) / 32),
      step(angles.span() / static_cast<double>(std::max<Index>(1, scan.extent(0) - 1))),
      held_rows_(input.extent(1)) {
  const Index central = std::clamp<Index>(std::llround(beam.center_row), 0, scan.extent(1) - 1);
  for (Index row = central % row_step; row < scan.extent(1); row += row_step) rows.push_back(row);
  for (const double revolution : angles.is_closed() ? Numbers{-1, 0, 1} : Numbers{0}) {
    for (Index i = 0; i < scan.extent(0); ++i)
      views_.emplace_back(angles.turns()[i] + 2 * std::numbers::pi * revolution, angles.order()[i]);
  }
}

void AxisViews::add_view(Blends& blends, Index view, double weight, const Numbers& shares) const {
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const Index row = held_rows_ == scan.extent(1) ? rows[i] : i;
    if (shares[i] != 0) blends.terms.push_back({view * held_rows_ + row, weight * shares[i]});
  }
}

void AxisViews::add_line(Blends& blends, double turn, double reach, const Numbers& shares) const {
  const auto from = [&](double at) {
    return std::ranges::lower_bound(views_, at, {}, &std::pair<double, Index>::first);
  };
  // Beyond the ends, a baseline of twice the distance keeps the fit from amplifying noise.
  const double beyond = std::max({0.0, views_.front().first - turn, turn - views_.back().first});
  reach = std::max(
      {reach, 1.01 * step, beyond > 0 ? std::max(3 * beyond, beyond + 2 * step) : 0, 1e-6});
  while (from(turn + 0.99 * reach) - from(turn - 0.99 * reach) < 1) reach *= 2;
  const std::ranges::subrange near(from(turn - reach), from(turn + reach));
  const auto closeness = [&](double at) { return 1 - std::abs(at - turn) / reach; };
  double total = 0, mean = 0, spread = 0;
  for (const auto& [at, view] : near) {
    total += closeness(at);
    mean += closeness(at) * (at - turn);
  }
  mean /= total;
  for (const auto& [at, view] : near) spread += closeness(at) * std::pow(at - turn - mean, 2);
  const double trend = spread > 1e-3 * total * mean * mean ? mean / spread : 0;
  for (const auto& [at, view] : near)
    add_view(blends, view, closeness(at) * (1 / total - trend * (at - turn - mean)), shares);
  blends.starts.push_back(std::ssize(blends.terms));
}

void AxisViews::add_mean(Blends& blends, Range views, const Numbers& shares, Index stride) const {
  const Index count = (views.size() + stride - 1) / stride;
  for (Index i = views.from; i < views.to; i += stride)
    add_view(blends, angles.order()[i], 1 / static_cast<double>(count), shares);
  blends.starts.push_back(std::ssize(blends.terms));
}

Numbers AxisViews::band(Range among) const {
  Numbers shares(rows.size());
  std::fill_n(shares.begin() + among.from, among.size(), 1 / static_cast<double>(among.size()));
  return shares;
}

Index AxisViews::drop_odd_views(AxisProbe& probe) {
  constexpr Index ends = 6;
  const Index count = scan.extent(0);
  const Index columns = scan.extent(2);
  if (angles.is_closed() || count < 2 * ends) return 0;
  Blends blends;
  const auto view_of = [&](Index line) { return line < ends ? line : count - 1 - (line - ends); };
  for (Index line = 0; line < 2 * ends; ++line)
    add_mean(blends, {view_of(line), view_of(line) + 1}, band({0, std::ssize(rows)}));
  probe.blend(blends, 1);
  const Numbers lines = probe.lines();
  const auto apart = [&](Index a, std::optional<Index> b) {
    double sum = 0;
    for (Index c = 0; c < columns; ++c)
      sum += std::pow(lines[a * columns + c] - (b ? lines[*b * columns + c] : 0), 2);
    return sum;
  };
  for (const Index first : {Index{0}, ends}) {
    Numbers steps;
    for (Index line = first; line + 1 < first + ends; ++line)
      steps.push_back(apart(line, line + 1));
    std::ranges::sort(steps);
    const double usual = odd_view_ratio * steps[2] + 2 * odd_view_floor * apart(first + 3, {});
    for (Index line = first; line < first + 3; ++line) {
      if (apart(line, line + 1) > usual && apart(line, line + 2) > 2 * usual)
        std::erase_if(views_, [&](const auto& entry) {
          return entry.second == angles.order()[view_of(line)];
        });
    }
  }
  return count - std::ssize(views_);
}

Numbers AxisViews::opposed_turns(Index most) const {
  const double surplus = angles.is_closed() ? std::numbers::pi : angles.span() - std::numbers::pi;
  if (surplus < -wedge_least - same_direction) return {};
  Numbers turns(std::clamp(static_cast<Index>(surplus / (5 * degree)), Index{1}, most));
  for (std::size_t i = 0; i < turns.size(); ++i)
    turns[i] = surplus * (static_cast<double>(i) + 0.5) / static_cast<double>(turns.size());
  return turns;
}

}  // namespace lockstep::ct
