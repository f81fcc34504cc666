// Finds the axis as the constant of a sinusoid that is fitted to the views' centres of mass.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/array/vec.hpp"
#include "core/stages/ct/find_axis.hpp"

namespace lockstep::ct {

std::optional<CenterEstimate> center_of_masses(const AxisViews& views, AxisProbe& probe) {
  const Index count = std::min<Index>(views.scan.extent(0), 120);
  const Index columns = views.scan.extent(2);
  if (count < 5 || columns < 16 || (views.beam.divergent && !views.angles.is_closed()))
    return std::nullopt;
  Blends blends;
  std::vector<Vec> terms(count, {1, 0, 0});  // The basis is 1, cos and sin.
  for (Index i = 0; i < count; ++i) {
    const Range run{i * views.scan.extent(0) / count, (i + 1) * views.scan.extent(0) / count};
    views.add_mean(blends, run, views.band({0, std::ssize(views.rows)}));
    for (const double turn : std::span(views.angles.turns()).subspan(run.from, run.size()))
      terms[i] =
          terms[i] + Vec{0, std::cos(turn), std::sin(turn)} * (1 / static_cast<double>(run.size()));
  }
  probe.blend(blends, 0.5);
  const Numbers lines = probe.lines();

  const auto n = static_cast<double>(count);
  const Index edge = std::max<Index>(2, columns / 40);
  Numbers centers(count);
  double left = 0, right = 0, mass = 0, mass_squared = 0;
  for (Index i = 0; i < count; ++i) {
    const std::span line = std::span(lines).subspan(i * columns, columns);
    const double own = std::accumulate(line.begin(), line.end(), 0.0);
    if (!(own > 0)) return std::nullopt;
    for (Index c = 0; c < columns; ++c) centers[i] += static_cast<double>(c) * line[c] / own;
    left +=
        std::accumulate(line.begin(), line.begin() + edge, 0.0) / (n * static_cast<double>(edge));
    right += std::accumulate(line.end() - edge, line.end(), 0.0) / (n * static_cast<double>(edge));
    mass += own / n;
    mass_squared += own * own / n;
  }
  const double air = 0.04 * mass / static_cast<double>(columns);
  const double steadiness = views.beam.divergent ? 0.15 : 0.08;
  if (std::max(std::abs(left), std::abs(right)) > 2 * air ||
      mass_squared > mass * mass * (1 + steadiness * steadiness))
    return std::nullopt;

  // The normal equations, solved by their cofactors.
  Vec first, second, third, moments;
  for (Index i = 0; i < count; ++i) {
    first = first + terms[i];
    second = second + terms[i] * terms[i].y;
    third = third + terms[i] * terms[i].z;
    moments = moments + terms[i] * centers[i];
  }
  const double determinant = first.dot(second.cross(third));
  if (!(determinant > 1e-9 * n * n * n)) return std::nullopt;
  const Vec fit = Vec{second.cross(third).dot(moments), third.cross(first).dot(moments),
                      first.cross(second).dot(moments)} *
                  (1 / determinant);
  double scatter = 0;
  for (Index i = 0; i < count; ++i)
    scatter += std::pow(centers[i] - terms[i].dot(fit), 2) / (n - 3);
  // Uneven flats and beam hardening move every view's centre alike, so more views do not help.
  constexpr double half_turn_inflation = 5.3;
  const double bias = 0.1 + 5e-4 * static_cast<double>(columns);
  const double inflation = n * second.cross(third).x / determinant;
  return CenterEstimate{fit.x, scatter * inflation / n +
                                   bias * bias * std::max(1.0, inflation / half_turn_inflation)};
}

}  // namespace lockstep::ct
