#include "core/api/inputs/trajectory_axes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/make.hpp"
#include "core/base/text.hpp"

namespace lockstep::io {
namespace {

using Places = std::vector<int>;

ArraySpec spec_with(std::vector<Axis> axes) { return {DType::float64, std::move(axes), {}}; }

std::vector<Axis> axes_before_last(const Array& points) {
  return {points.spec().axes.begin(), points.spec().axes.end() - 1};
}

/// Every way to give each of `own` a place among `all`, by its name or else its length. Those that
/// keep the order come first.
std::vector<Places> ways_among(const std::vector<Axis>& own, const std::vector<Axis>& all) {
  constexpr std::size_t most_axes = 7;
  if (own.size() > all.size() || all.size() > most_axes) return {};
  const auto fits = [&](const Axis& axis, int place) {
    const Axis& other = all[place];
    const bool by_name = !axis.name.empty() && find_named(all, axis.name) != nullptr;
    return axis.size == other.size && other.name != "coil" && (!by_name || other.name == axis.name);
  };
  std::vector<Places> ways;
  Places order(all.size());
  std::iota(order.begin(), order.end(), 0);
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    const Places places(order.begin(), order.begin() + std::ssize(own));
    if (std::is_sorted(order.begin() + std::ssize(own), order.end()) &&
        std::ranges::equal(own, places, fits))
      ways.push_back(places);
  }
  std::ranges::stable_partition(ways, std::ranges::is_sorted);
  return ways;
}

/// Gives the offset in an array of some axes for an offset in the array of all.
auto offset_within(const ArraySpec& some, const Places& places, const ArraySpec& all) {
  std::vector<std::array<Index, 3>> steps;
  for (int axis = 0; const int place : places)
    steps.push_back({all.stride(place), all.extent(place), some.stride(axis++)});
  return [steps](Index i) {
    Index at = 0;
    for (const auto& [stride, length, own] : steps) at += i / stride % length * own;
    return at;
  };
}

/// The mean distance from k = 0 of the samples' energy, over that of all points.
double energy_spread(const MatchedAxes& way, const std::vector<Axis>& axes, const Numbers& sizes) {
  const Numbers radii = radii_of(way.points);
  const auto point_of =
      offset_within(spec_with(axes_before_last(way.points)), way.places, spec_with(axes));
  double moment = 0;
  double energy = 0;
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    if (!std::isfinite(sizes[i])) continue;
    moment += sizes[i] * sizes[i] * radii[point_of(i)];
    energy += sizes[i] * sizes[i];
  }
  return moment / energy * static_cast<double>(radii.size()) /
         std::accumulate(radii.begin(), radii.end(), 0.0);
}

/// The points in the shape of each run of the samples' axes that has as many.
std::vector<MatchedAxes> reshaped_ways(const Array& points, const std::vector<Axis>& axes) {
  std::vector<MatchedAxes> ways;
  for (int first = 0; first < std::ssize(axes); ++first) {
    ArraySpec spec{DType::float64, {points.spec().axes.back()}, points.spec().attributes};
    Places places;
    for (int place = first; place < std::ssize(axes) && axes[place].name != "coil"; ++place) {
      spec.axes.insert(spec.axes.end() - 1, axes[place]);
      places.push_back(place);
      if (spec.size() == points.size() && (places.size() == 1 || points.spec().rank() == 2))
        ways.push_back({{spec, points.memory()}, places});
    }
  }
  return ways;
}

}  // namespace

Numbers radii_of(const Array& points) {
  const std::size_t dimensions = points.spec().extent(-1);
  Numbers radii(points.size() / dimensions);
  for (std::size_t i = 0; const double k : points.values<double>())
    radii[i++ / dimensions] += k * k;
  for (double& radius : radii) radius = std::sqrt(radius);
  return radii;
}

std::optional<MatchedAxes> match_samples(const Array& points, const std::vector<Axis>& axes,
                                         const Source& samples) {
  constexpr double clearly_less = 0.6;
  std::vector<MatchedAxes> ways;
  for (const Places& places : ways_among(axes_before_last(points), axes))
    ways.push_back({points, places});
  if (ways.size() == 1) return ways[0];
  if (ways.empty()) ways = reshaped_ways(points, axes);
  if (ways.empty()) return std::nullopt;
  Numbers sizes(samples.spec.size());
  samples.read({}).read(0, sizes);
  Numbers spreads(ways.size());
  std::ranges::transform(ways, spreads.begin(),
                         [&](const MatchedAxes& way) { return energy_spread(way, axes, sizes); });
  // Of the ways that tie, one that keeps the order of the axes beats those that only reorder them.
  const auto best = std::ranges::min_element(spreads);
  const auto chosen =
      std::ranges::find_if(spreads, [&](double own) { return clearly_less * own <= *best; });
  if (chosen == spreads.end() || !(*best < clearly_less)) return std::nullopt;
  const MatchedAxes& way = ways[chosen - spreads.begin()];
  for (std::size_t i = 0; i < ways.size(); ++i) {
    const bool reorders = std::ranges::is_sorted(way.places) &&
                          std::ranges::is_permutation(way.places, ways[i].places);
    if (&ways[i] != &way && !reorders && clearly_less * spreads[i] <= *best) return std::nullopt;
  }
  return way;
}

Array weights_for(const Array& weights, const Array& points) {
  const ArraySpec spec = spec_with(axes_before_last(points));
  const std::span<const double> values = weights.values<double>();
  const std::vector<Places> ways = ways_among(weights.spec().axes, spec.axes);
  const bool flat = ways.empty() && weights.size() == spec.size() &&
                    (weights.spec().rank() == 1 || spec.rank() == 1);
  if ((ways.empty() && !flat) || weights.spec().find_axis("k"))
    throw InputError(fmt::format(
        "its weights must be real and have the axes of the trajectory's {} samples, or some of "
        "them, but there are {}",
        fmt::join(spec.shape(), " x "), fmt::join(weights.spec().shape(), " x ")));
  if (const auto [least, most] = std::ranges::minmax(values); most <= 0 || least < -0.1 * most)
    throw InputError(fmt::format("its weights must be positive, but they go down to {:g}", least));
  if (flat) return {spec, weights.memory()};
  // Weights grow outwards, which tells axes of one length apart.
  const Numbers radii = ways.size() > 1 ? radii_of(points) : Numbers();
  const auto moment_of = [&](const Places& places) {
    const auto weight_of = offset_within(weights.spec(), places, spec);
    double moment = 0;
    for (Index i = 0; i < std::ssize(radii); ++i) moment += values[weight_of(i)] * radii[i];
    return moment * (&places == ways.data() ? 1.05 : 1);
  };
  const auto weight_of =
      offset_within(weights.spec(), *std::ranges::max_element(ways, {}, moment_of), spec);
  return array_from(spec, [&](Index i) { return values[weight_of(i)]; });
}

}  // namespace lockstep::io
