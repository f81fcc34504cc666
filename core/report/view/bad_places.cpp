#include "core/report/view/bad_places.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/verify/compare/envelope.hpp"

namespace lockstep::view {
namespace {

struct BadPlace {
  double error = 0;
  Shape index;
};

/// The largest error beyond its limit in one run of a row.
void consider_run(const Plane& errors, const Plane& scores, const PlaneCut& cut, Index y, Range run,
                  BadPlace& worst) {
  std::array<double, Plane::longest_run> error;
  std::array<double, Plane::longest_run> score;
  errors.read(y, run.from, std::span(error).first(run.size()));
  scores.read(y, run.from, std::span(score).first(run.size()));
  for (Index i = 0; i < run.size(); ++i) {
    if (!(score[i] > envelope_factor && error[i] > worst.error)) continue;
    worst = {error[i], cut.at};
    worst.index[cut.down] = y;
    worst.index[cut.across] = run.from + i;
  }
}

}  // namespace

std::vector<Shape> bad_places(const Piece& result, const Piece& reference, const Limit& limit,
                              const Monitor& monitor) {
  constexpr std::size_t most_places = 50;
  constexpr Index cells_along = 8;
  const ArraySpec& spec = result.whole;
  if (spec.rank() < 2 || spec.size() == 0) return {};
  // Each of a few cells along the last three axes, the first of which takes in the rest, gives one.
  const Index planes = spec.size() / spec.extent(-2) / spec.extent(-1);
  const auto cell = [](Index length, Index number) {
    const Index size = std::max<Index>(8, (length + cells_along - 1) / cells_along);
    return Range{std::min(length, number * size), std::min(length, (number + 1) * size)};
  };
  std::vector<BadPlace> found(cells_along * cells_along * cells_along);
  const Part part = is_complex(spec.dtype) ? Part::magnitude : Part::real;
  parallel_for(std::ssize(found), {monitor.stop}, [&](Index number) {
    const Range own = cell(planes, number / cells_along / cells_along);
    const Range rows = cell(spec.extent(-2), number / cells_along % cells_along);
    const Range columns = cell(spec.extent(-1), number % cells_along);
    for (Index plane = own.from; plane < own.to && rows.size() > 0; ++plane) {
      const PlaneCut cut{spec.rank() - 2, spec.rank() - 1,
                         spec.position(plane * (spec.size() / planes))};
      const Plane errors =
          difference_of(result, reference, limit, cut, part, DifferenceMode::absolute);
      const Plane scores =
          difference_of(result, reference, limit, cut, part, DifferenceMode::in_envelopes);
      for (Index y = rows.from; y < rows.to; ++y) {
        for (Index x = columns.from; x < columns.to; x += Plane::longest_run)
          consider_run(errors, scores, cut, y, {x, std::min(columns.to, x + Plane::longest_run)},
                       found[number]);
      }
    }
  });
  std::ranges::stable_sort(found, std::greater(), &BadPlace::error);
  std::vector<Shape> places;
  for (const BadPlace& place : std::span(found).first(most_places)) {
    if (place.error > 0) places.push_back(place.index);
  }
  return places;
}

}  // namespace lockstep::view
