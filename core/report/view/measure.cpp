#include "core/report/view/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/parallel.hpp"

namespace lockstep::view {
namespace {

template <class Visit>
void for_each_in_row(const Plane& plane, Index y, Range columns, Visit visit) {
  std::array<double, Plane::longest_run> run;
  for (Index x = columns.from; x < columns.to; x += Plane::longest_run) {
    const std::span<double> values(run.data(), std::min(Plane::longest_run, columns.to - x));
    plane.read(y, x, values);
    for (const double value : values) visit(value);
  }
}

}  // namespace

Statistics statistics(const Plane& plane, Range rows, Range columns) {
  Statistics found;
  // Sums are relative to the first value, so that a large offset costs no digits.
  double origin = 0;
  double sum = 0;
  double squares = 0;
  for (Index y = rows.from; y < rows.to; ++y) {
    for_each_in_row(plane, y, columns, [&](double value) {
      if (!std::isfinite(value)) return void(++found.not_finite);
      if (found.count++ == 0) found.least = found.most = origin = value;
      found.least = std::min(found.least, value);
      found.most = std::max(found.most, value);
      sum += value - origin;
      squares += (value - origin) * (value - origin);
    });
  }
  if (found.count == 0) return found;
  const auto count = static_cast<double>(found.count);
  found.mean = origin + sum / count;
  found.deviation = std::sqrt(std::max(0.0, squares / count - sum / count * (sum / count)));
  return found;
}

double peak(const Plane& plane) {
  std::vector<double> largest(plane.height + 1);
  parallel_ranges(plane.height, 64, {}, [&](Range band) {
    double most = 0;
    for (Index y = band.from; y < band.to; ++y) {
      for_each_in_row(plane, y, {0, plane.width}, [&](double value) {
        if (std::abs(value) > most && std::isfinite(value)) most = std::abs(value);
      });
    }
    largest[band.from] = most;
  });
  return std::ranges::max(largest);
}

std::vector<double> sample(const Plane& plane) {
  constexpr Index most_rows = 96;
  constexpr Index wanted = 30'000;
  const Index rows =
      plane.height * plane.width <= wanted ? plane.height : std::min(most_rows, plane.height);
  const Index step = (rows * plane.width / wanted) | 1;
  std::vector<double> values;
  Index until_next = 1;
  for (Index row = 0; row < rows; ++row) {
    for_each_in_row(plane, (2 * row + 1) * plane.height / (2 * rows), {0, plane.width},
                    [&](double value) {
                      if (--until_next > 0) return;
                      until_next = step;
                      if (std::isfinite(value)) values.push_back(value);
                    });
  }
  return values;
}

Levels robust_levels(const Plane& plane, std::vector<double> values, bool logarithmic) {
  if (logarithmic) std::erase_if(values, [](double value) { return value <= 0; });
  const auto at_rank = [&](Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const Index cut = std::ssize(values) / 500;
  if (!values.empty()) {
    const Levels levels{at_rank(cut), at_rank(std::ssize(values) - 1 - (logarithmic ? 0 : cut))};
    if (levels.low < levels.high) return levels;
  }
  const Statistics all = statistics(plane, {0, plane.height}, {0, plane.width});
  if (logarithmic) return all.most > 0 ? Levels{all.most / 1e6, all.most} : Levels{1, 10};
  if (all.count == 0) return {};
  return {all.least,
          all.most > all.least ? all.most : all.least + std::max(1.0, std::abs(all.least))};
}

std::vector<double> profile(const Plane& plane, Point from, Point to) {
  const auto dy = static_cast<double>(to.y - from.y);
  const auto dx = static_cast<double>(to.x - from.x);
  const double length = std::hypot(dy, dx);
  const auto between = [](double position, Index size, const auto& value) {
    const auto below = std::clamp<Index>(static_cast<Index>(position + 1e-9), 0, size - 1);
    const double weight = position - static_cast<double>(below);
    if (weight < 1e-9 || below + 1 == size) return value(below);
    return (1 - weight) * value(below) + weight * value(below + 1);
  };
  std::vector<double> values(static_cast<std::size_t>(length) + 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double along = i == 0 ? 0 : static_cast<double>(i) / length;
    values[i] = between(static_cast<double>(from.y) + along * dy, plane.height, [&](Index y) {
      return between(static_cast<double>(from.x) + along * dx, plane.width,
                     [&](Index x) { return plane.at(y, x); });
    });
  }
  return values;
}

}  // namespace lockstep::view
