#include "core/array/placement.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep {
namespace {

std::optional<Vec> vec_of(const Numbers& numbers) {
  if (numbers.size() != 3) return std::nullopt;
  const Vec vec{numbers[0], numbers[1], numbers[2]};
  return std::isfinite(vec.dot(vec)) ? std::optional(vec) : std::nullopt;
}

/// Adding 0 turns -0 into 0.
Numbers numbers_of(Vec vec) { return {vec.x + 0.0, vec.y + 0.0, vec.z + 0.0}; }

/// The vector from the origin to an index of one axis.
Vec displacement_along(const ArraySpec& spec, const Axis& axis, Index index) {
  const Numbers& offsets = offsets_of(spec, axis.name);
  const double length = index < std::ssize(offsets)
                            ? offsets[index]
                            : static_cast<double>(index) * (axis.spacing > 0 ? axis.spacing : 1);
  return direction_of(spec, axis.name).value_or(Vec{}) * length;
}

/// The greatest distance between an element's positions in the two arrays. It occurs at a corner.
double greatest_distance(const ArraySpec& a, const ArraySpec& b, Vec shift) {
  std::vector<Vec> corners{shift};
  for (int axis = 0; axis < a.rank(); ++axis) {
    const bool uneven =
        !offsets_of(a, a.axes[axis].name).empty() || !offsets_of(b, b.axes[axis].name).empty();
    Vec furthest;
    for (Index i = uneven ? 0 : a.extent(axis) - 1; i < a.extent(axis); ++i) {
      const Vec apart =
          displacement_along(a, a.axes[axis], i) - displacement_along(b, b.axes[axis], i);
      if (apart.dot(apart) > furthest.dot(furthest)) furthest = apart;
    }
    constexpr std::size_t most_corners = 64;
    if (furthest.dot(furthest) == 0 || corners.size() >= most_corners) continue;
    for (const Vec corner : std::vector(corners)) corners.push_back(corner + furthest);
  }
  double most = 0;
  for (const Vec corner : corners) most = std::max(most, std::sqrt(corner.dot(corner)));
  return most;
}

/// The tolerance allows for headers that store spacings as float32 or with few decimals.
bool is_other_step(double a, double b) { return std::abs(a - b) > 1e-4 * std::abs(b); }

}  // namespace

std::optional<Vec> direction_of(const ArraySpec& spec, const std::string& axis) {
  return vec_of(spec.attributes[AttributeKey<Numbers>{"direction." + axis}]);
}

void set_direction(ArraySpec& spec, const std::string& axis, Vec direction) {
  spec.attributes.set("direction." + axis, numbers_of(direction));
}

std::optional<Vec> origin_of(const ArraySpec& spec) {
  return vec_of(spec.attributes[attribute::origin]);
}

void set_origin(ArraySpec& spec, Vec origin) {
  spec.attributes.set(attribute::origin, numbers_of(origin));
}

void set_offsets(ArraySpec& spec, int axis, const Numbers& offsets) {
  const double step =
      offsets.size() > 1 ? offsets.back() / static_cast<double>(offsets.size() - 1) : 0;
  const double slack = std::clamp(0.101, 0.1 * std::abs(step),
                                  0.25 * std::abs(step));  // Some scanners round to 0.1 mm.
  bool even = true;
  for (std::size_t i = 0; i < offsets.size(); ++i)
    even = even && std::abs(offsets[i] - static_cast<double>(i) * step) <= slack;
  spec.axes[axis].spacing = even ? step : 0;
  spec.attributes.set("offsets." + spec.axes[axis].name, even ? Numbers() : offsets);
}

const Numbers& offsets_of(const ArraySpec& spec, const std::string& axis) {
  return spec.attributes[AttributeKey<Numbers>{"offsets." + axis}];
}

void require_even(const ArraySpec& spec, const std::string& user) {
  for (const Axis& axis : spec.axes) {
    const Numbers& offsets = offsets_of(spec, axis.name);
    if (offsets.size() < 3) continue;
    std::size_t end = 2;
    while (end + 1 < offsets.size() &&
           std::abs(offsets[end] - offsets[end - 1] - offsets[1]) < 0.1 * offsets[1])
      ++end;
    throw InputError(fmt::format(
        "{0} needs evenly spaced slices, but along {1} a step of {2:g} mm follows one of {3:g} mm, "
        "at index {4}; is a slice missing? --select {1}=0:{4} takes an even part",
        user, axis.name, offsets[end] - offsets[end - 1], offsets[1], end));
  }
}

void forget_place(ArraySpec& spec) {
  for (const char* group : {"place", "direction", "offsets"}) spec.attributes.erase(group);
}

std::string misplacement(const ArraySpec& now, const ArraySpec& before) {
  double finest = INFINITY;
  for (int axis = 0; axis < now.rank(); ++axis) {
    const double ours = now.axes[axis].spacing;
    const double theirs = before.axes[axis].spacing;
    if (ours == 0 || theirs == 0) continue;
    if (now.extent(axis) > 1 && is_other_step(ours, theirs))
      return fmt::format("its spacing along {} is {:g} mm, against {:g}", now.axes[axis].name, ours,
                         theirs);
    finest = std::min(finest, ours);
  }
  const auto ours = origin_of(now);
  const auto theirs = origin_of(before);
  const double distance = ours && theirs ? greatest_distance(now, before, *ours - *theirs) : 0;
  if (distance > 0.01 * (std::isfinite(finest) ? finest : 1))
    return fmt::format("its elements lie up to {:.3g} mm from their counterparts", distance);

  const auto step = now.attributes[attribute::time_step];
  const auto other_step = before.attributes[attribute::time_step];
  const std::string& unit = now.attributes[attribute::time_unit];
  if (step && other_step && unit == before.attributes[attribute::time_unit] &&
      is_other_step(*step, *other_step))
    return fmt::format("its time step is {:g}{}{}, against {:g}", *step, unit.empty() ? "" : " ",
                       unit, *other_step);
  return "";
}

}  // namespace lockstep
