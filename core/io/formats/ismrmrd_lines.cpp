// This file finds where each readout of an ISMRMRD file lies on a Cartesian grid.

#include <algorithm>
#include <cmath>

#include "core/io/formats/ismrmrd.hpp"

namespace lockstep::io::ismrmrd {
namespace {

/// How far a sample may lie from its place on the grid, in steps.
constexpr double off_grid = 0.05;

/// Siemens's converter states the centre of a reversed line as it is once the line is turned.
GridLines by_counters(const Acquisitions& lines, const Encoding& encoding) {
  GridLines placed;
  std::array<Index, 2> centre = encoding.centre;
  const auto step = [](const Acquisition& head, int axis) -> Index {
    return axis == 0 ? head.counters.step_2 : head.counters.step_1;
  };
  for (const int axis : {0, 1}) {
    if (centre[axis] > 0) continue;
    Index count = encoding.matrix[axis];
    for (const Acquisition& head : lines) count = std::max(count, step(head, axis) + 1);
    centre[axis] = count / 2;
    if (count > 1) placed.origin_stated = false;
  }
  for (const Acquisition& head : lines) {
    const bool reversed = head.has(Flag::reverse);
    const Index middle = head.centre_sample > 0 ? head.centre_sample : head.samples / 2;
    if (head.centre_sample == 0) placed.origin_stated = false;
    placed.lines.push_back({head,
                            {step(head, 0) - centre[0], step(head, 1) - centre[1],
                             (reversed ? head.discard_post : head.discard_pre) - middle},
                            reversed});
  }
  return placed;
}

/// A straight readout along x, in the trajectory's own unit.
struct Readout {
  std::array<double, 3> least;
  double step;
};

/// A third coordinate of a scan with one partition is a weight, and not kz.
std::optional<Readout> straight_readout(const Acquisition& head, std::span<const float> points,
                                        bool volume) {
  const Index count = head.kept_samples();
  const auto at = [&](Index sample, int axis) -> double {
    if (axis == 0 && (!volume || head.dimensions < 3)) return 0;
    return points[(head.discard_pre + sample) * head.dimensions + 2 - axis];
  };
  const double step =
      (at(count - 1, 2) - at(0, 2)) / static_cast<double>(std::max<Index>(1, count - 1));
  for (Index i = 0; i < count; ++i) {
    for (const int axis : {0, 1, 2}) {
      const double expected = at(0, axis) + (axis == 2 ? step * static_cast<double>(i) : 0);
      if (!(std::abs(at(i, axis) - expected) <= off_grid * std::abs(step))) return std::nullopt;
    }
  }
  return Readout{{at(0, 0), at(0, 1), std::min(at(0, 2), at(count - 1, 2))}, step};
}

/// The step between lines. The least gap may be several of them if the scan is undersampled, which
/// the size of its matrix shows.
double line_step(Numbers places, Index matrix) {
  std::ranges::sort(places);
  const double nominal = 2 * std::max(-places.front(), places.back()) / static_cast<double>(matrix);
  const double span = places.back() - places.front();
  double gap = span;
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (places[i] - places[i - 1] > nominal / 4) gap = std::min(gap, places[i] - places[i - 1]);
  }
  if (span <= nominal / 4) return HUGE_VAL;
  return span / std::round(span / gap) / std::max(1.0, std::round(gap / nominal));
}

std::optional<GridLines> by_trajectory(const Acquisitions& lines,
                                       const std::vector<Readout>& readouts,
                                       const Encoding& encoding) {
  GridLines placed;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    placed.lines.push_back({lines[i], {}, readouts[i].step < 0});
    const double drift = std::abs(readouts[i].step / readouts[0].step) - 1;
    if (!(std::abs(drift) * lines[i].samples <= 2 * off_grid)) return std::nullopt;
  }
  for (const int axis : {0, 1, 2}) {
    Numbers places(readouts.size());
    std::ranges::transform(readouts, places.begin(),
                           [&](const Readout& own) { return own.least[axis]; });
    const double step =
        axis == 2 ? std::abs(readouts[0].step) : line_step(places, encoding.matrix[axis]);
    // A grid may have k = 0 on a sample, or halfway between two.
    const double offset = places[0] / step - std::floor(places[0] / step + 0.25);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const double k = places[i] / step - offset;
      if (!(std::abs(k - std::round(k)) <= 2 * off_grid && std::abs(k) < 65536))
        return std::nullopt;
      placed.lines[i].k[axis] = std::lround(k);
    }
  }
  return placed;
}

}  // namespace

std::optional<GridLines> place_lines(const AcquisitionTable& table, const Acquisitions& lines,
                                     const Encoding& encoding) {
  if (std::ranges::all_of(lines, [](const Acquisition& head) { return head.dimensions >= 2; })) {
    std::vector<Readout> readouts;
    table.read("traj", lines, {}, [&](std::size_t i, std::span<const float> points) {
      const std::optional<Readout> readout =
          straight_readout(lines[i], points, encoding.matrix[0] > 1);
      if (readout) readouts.push_back(*readout);
      return readout.has_value();
    });
    if (readouts.size() < lines.size()) return std::nullopt;
    // A trajectory that stands still was never filled in.
    if (readouts[0].step != 0) return by_trajectory(lines, readouts, encoding);
  }
  if (std::ranges::count(Names{"cartesian", "epi", ""}, encoding.trajectory) == 0 ||
      encoding.ramp_sampled)
    return std::nullopt;
  return by_counters(lines, encoding);
}

}  // namespace lockstep::io::ismrmrd
