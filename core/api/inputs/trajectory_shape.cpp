#include "core/api/inputs/trajectory_shape.hpp"

#include <set>

#include "core/api/inputs/flats.hpp"
#include "core/stages/mri/definitions.hpp"

namespace lockstep::io {
namespace {

Coordinate coordinate_of(const Array& points, Index k) {
  const std::span<const double> values = points.values<double>();
  const Index dimensions = points.spec().extent(-1);
  const Index shot = dimensions * points.spec().extent(-2);
  Coordinate own;
  double drift = 0;
  for (Index i = k; i < points.size(); i += dimensions) {
    own.least = std::min(own.least, values[i]);
    own.most = std::max(own.most, values[i]);
    drift = std::max(drift, std::abs(values[i] - values[i / shot * shot + k]));
  }
  if (drift > 1e-5 * own.reach() || shot == dimensions || own.reach() == 0) return own;
  std::set<double> lines;
  for (Index i = k; i < points.size(); i += shot) lines.insert(values[i]);
  double gap = HUGE_VAL;
  for (double before = *lines.begin(); const double line : lines) {
    if (line - before > 1e-4 * own.reach()) gap = std::min(gap, line - before);
    before = line;
  }
  const double span = *lines.rbegin() - *lines.begin();
  if (gap == HUGE_VAL) return own;
  gap = span / std::round(span / gap);
  if (std::ranges::all_of(lines, [&](double line) {
        return std::abs(std::remainder(line - *lines.begin(), gap)) < 0.02 * gap;
      }))
    own = {own.least, own.most, gap, static_cast<double>(lines.size())};
  return own;
}

/// Marks the places of a box that lie near a sample, which is given in steps from k = 0 along x, y
/// and z. Full sampling leaves no place further off than half the diagonal of a cell.
void mark_near(const std::array<double, 3>& k, const Volumes& box,
               std::vector<std::uint8_t>& near) {
  const double furthest = box.dimensions == 3 ? 0.9 : 0.8;
  const std::array sides{box.width, box.height, box.depth};
  for (int corner = 0; corner < 1 << box.dimensions; ++corner) {
    double squares = 0;
    Index place = 0;
    for (int axis = box.dimensions - 1; axis >= 0; --axis) {
      const double own = std::floor(k[axis]) + (corner >> axis & 1);
      const Index at = static_cast<Index>(own) + sides[axis] / 2;
      squares += at >= 0 && at < sides[axis] ? std::pow(own - k[axis], 2) : 1;
      place = place * sides[axis] + at;
    }
    if (squares <= furthest * furthest) near[place] = 1;
  }
}

}  // namespace

TrajectoryShape::TrajectoryShape(const Array& points) {
  const Index dimensions = points.spec().extent(-1);
  const Index all = points.size() / dimensions;
  samples = static_cast<double>(all);
  for (Index k = 0; k < dimensions; ++k) {
    const Coordinate& own = coordinates.emplace_back(coordinate_of(points, k));
    samples /= own.lines;
    free += own.gap == 0 ? 1 : 0;
    reach = std::max(reach, own.gap == 0 ? own.reach() : 0);
  }
  measure_steps(points);
}

void TrajectoryShape::measure_steps(const Array& points) {
  constexpr Index most_steps = 1 << 16;
  const std::span<const double> values = points.values<double>();
  const Index dimensions = points.spec().extent(-1);
  const Index readout = points.spec().extent(-2);
  Numbers steps;
  Numbers bends;
  for (Index i = 0; i < std::min(most_steps, points.size() / dimensions); ++i) {
    if (i % readout < 2) continue;
    double along = 0;
    double bend = 0;
    for (Index at = i * dimensions; at < (i + 1) * dimensions; ++at) {
      const double last = values[at] - values[at - dimensions];
      along = std::hypot(along, last);
      bend = std::hypot(bend, last - values[at - dimensions] + values[at - 2 * dimensions]);
    }
    steps.push_back(along);
    bends.push_back(bend);
  }
  if (steps.empty()) return;
  step = quantile(steps, 0.5);
  spokes = quantile(steps, 0.1) > 0.98 * quantile(steps, 0.9) && quantile(bends, 0.5) < 2e-3 * step;
}

Numbers fully_sampled_box(const Array& points, const Numbers& sizes) {
  const auto dimensions = static_cast<int>(sizes.size());
  const auto side = [&](int k) {
    return k < dimensions ? std::min<Index>(64, std::lround(sizes.end()[-1 - k])) : 1;
  };
  const Volumes limit{1, side(2), side(1), side(0), dimensions};
  std::vector<std::uint8_t> near(limit.voxels());
  const Index slices = points.spec().axes[0].name == "slice" ? points.spec().extent(0) : 1;
  const std::span<const double> values = points.values<double>();
  for (Index i = 0; i < points.size() / slices; i += dimensions) {
    std::array<double, 3> k{};
    for (int axis = 0; axis < dimensions; ++axis)
      k[axis] = values[i + axis] * sizes.end()[-1 - axis];
    if (std::ranges::all_of(k, [](double own) { return std::abs(own) < 33; }))
      mark_near(k, limit, near);
  }
  const Volumes box = mri::largest_sampled_box(limit, near);
  const Shape sides{box.depth, box.height, box.width};
  return {sides.end() - dimensions, sides.end()};
}

}  // namespace lockstep::io
