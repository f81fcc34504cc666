#include "core/array/regrid.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/kspace.hpp"
#include "core/array/optics.hpp"
#include "core/array/placement.hpp"
#include "core/array/selection.hpp"

namespace lockstep {
namespace {

/// The axis that a table's rows lie along.
int row_axis(const ArraySpec& spec) { return std::max(0, spec.rank() - 2); }

/// Crops or reverses a list attribute with its axis. Any other resampling removes the list.
template <class List>
void resample_list(Attributes& attributes, AttributeKey<List> key, Resampling along) {
  const List& all = attributes[key];
  List kept;
  for (Index i = 0; i < along.size; ++i) {
    const double at = along.first + static_cast<double>(i) * along.step;
    if (at != std::floor(at) || at < 0 || at >= static_cast<double>(all.size()))
      return attributes.erase(key);
    kept.push_back(all[static_cast<std::size_t>(at)]);
  }
  attributes.set(key, std::abs(along.step) == 1 ? kept : List());
}

void resample_detector(ArraySpec& spec, const Axis& axis, Resampling along) {
  Attributes& known = spec.attributes;
  if (axis.name != "row" && axis.name != "column") return;
  const auto tilt = known[attribute::tilt];
  if (tilt && along.step < 0) known.set(attribute::tilt, -*tilt);
  const AttributeKey<double> key = axis.name == "row" ? attribute::center_row : attribute::center;
  std::optional<double> center = known[key];
  if (!center && axis.name == "row" && (known[attribute::geometry] == "cone" || tilt))
    center = static_cast<double>(axis.size - 1) / 2;
  if (center) known.set(key, (*center - along.first) / along.step);
  if (const auto middle = known[attribute::middle]; middle && axis.name == "column")
    known.set(attribute::middle, (*middle - along.first) / along.step);
}

void resample_progression(Attributes& known, AttributeKey<double> first, AttributeKey<double> step,
                          Resampling along) {
  const auto before = known[step];
  if (!before) return;
  known.set(first, known[first].value_or(0) + along.first * *before);
  known.set(step, *before * along.step);
}

/// The offset at a fractional index, interpolated between slices and extrapolated beyond the ends.
double offset_at(const Numbers& offsets, double index) {
  const auto below =
      static_cast<std::size_t>(std::clamp(index, 0.0, static_cast<double>(offsets.size() - 2)));
  return std::lerp(offsets[below], offsets[below + 1], index - static_cast<double>(below));
}

void resample_place(ArraySpec& spec, int axis, Resampling along) {
  Axis& own = spec.axes[axis];
  const Numbers offsets = offsets_of(spec, own.name);
  double shift = along.first * (own.spacing > 0 ? own.spacing : 1);
  // If the spacing is unknown, the direction's length has to carry the size of a step.
  double stretch = own.spacing > 0 ? std::copysign(1.0, along.step) : along.step;
  own.spacing *= std::abs(along.step);
  if (offsets.size() > 1) {
    shift = offset_at(offsets, along.first);
    stretch = std::copysign(1.0, along.step);
    Numbers kept(along.size);
    for (Index i = 0; i < along.size; ++i)
      kept[i] =
          std::abs(offset_at(offsets, along.first + static_cast<double>(i) * along.step) - shift);
    set_offsets(spec, axis, kept);
  }
  const auto origin = origin_of(spec);
  const auto direction = direction_of(spec, own.name);
  if (!origin || !direction) return;
  set_origin(spec, *origin + *direction * shift);
  set_direction(spec, own.name, *direction * stretch);
}

}  // namespace

ArraySpec resampled(ArraySpec spec, int axis, Resampling along) {
  const Axis before = spec.axes[axis];
  if (along.first == 0 && along.step == 1 && along.size == before.size) return spec;
  spec.axes[axis].size = along.size;
  Attributes& known = spec.attributes;
  resample_place(spec, axis, along);
  resample_detector(spec, before, along);
  if (before.name == "angle") resample_list(known, attribute::angles, along);
  if (before.name == "angle" || before.name == "frame")
    resample_list(known, attribute::views_before, along);
  if (before.name == "z" || before.name == "y" || before.name == "x")
    known.erase(attribute::k_origin);
  if (before.name == "c") {
    for (const auto key : {attribute::wavelength, attribute::excitation})
      resample_list(known, key, along);
    resample_list(known, attribute::microscope, along);
  }
  if (before.name == "t") {
    resample_progression(known, attribute::time_start, attribute::time_step, along);
    resample_list(known, attribute::time_points, along);
  }
  if (axis == row_axis(spec)) resample_list(known, attribute::rows, along);
  if (axis + 1 == spec.rank()) {
    resample_list(known, attribute::columns, along);
    resample_progression(known, attribute::grid_first, attribute::grid_step, along);
  }
  return spec;
}

ArraySpec without_axis(ArraySpec spec, int axis) {
  const auto length = static_cast<double>(spec.extent(axis));
  spec = resampled(spec, axis, {(length - 1) / 2, length, 1});
  const Axis gone = spec.axes[axis];
  Attributes& known = spec.attributes;
  if (gone.spacing > 0 && direction_of(spec, gone.name))
    known.set(attribute::thickness, gone.spacing);
  known.erase("direction." + gone.name);
  if (gone.name == "angle") known.erase(attribute::angles);
  if (gone.name == "angle" || gone.name == "frame") known.erase(attribute::views_before);
  if (gone.name == "column") known.erase(attribute::center);
  if (gone.name == "row") known.erase(attribute::center_row);
  if (gone.name == "t") known.erase("time");
  const bool last = axis + 1 == spec.rank();
  if (axis == row_axis(spec) || (last && spec.rank() > 2)) known.erase(attribute::rows);
  if (last) known.erase(attribute::columns);
  if (last) known.erase("grid");
  spec.axes.erase(spec.axes.begin() + axis);
  if (!known.has("direction")) forget_place(spec);
  return spec;
}

ArraySpec transpose(const ArraySpec& spec, const std::vector<int>& order) {
  ArraySpec result = spec;
  for (int axis = 0; axis < spec.rank(); ++axis) result.axes[axis] = spec.axes[order[axis]];
  if (spec.rank() < 2) return result;
  const auto names_along = [&](int axis) {
    if (axis + 1 == spec.rank()) return spec.attributes[attribute::columns];
    return axis == row_axis(spec) ? spec.attributes[attribute::rows] : Names();
  };
  result.attributes.set(attribute::columns, names_along(order.back()));
  result.attributes.set(attribute::rows, names_along(order[row_axis(spec)]));
  if (order[row_axis(spec)] != row_axis(spec)) result.attributes.erase(attribute::row_heading);
  return result;
}

void rename_axes(ArraySpec& spec, const Names& names) {
  const ArraySpec before = spec;
  for (const Axis& axis : before.axes) {
    for (const char* group : {"direction.", "offsets."}) spec.attributes.erase(group + axis.name);
  }
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const std::string& old = before.axes[axis].name;
    spec.axes[axis].name = names[axis];
    if (const auto direction = direction_of(before, old))
      set_direction(spec, names[axis], *direction);
    spec.attributes.set("offsets." + names[axis], offsets_of(before, old));
    if (old == "t" && names[axis] != "t") spec.attributes.erase("time");
  }
  drop_misfit_lists(spec);
}

void drop_misfit_lists(ArraySpec& spec) {
  const auto keep_along = [&](auto key, std::optional<int> axis) {
    if (!axis || spec.rank() == 0 || spec.extent(*axis) != std::ssize(spec.attributes[key]))
      spec.attributes.erase(key);
  };
  keep_along(attribute::angles, spec.find_axis("angle"));
  keep_along(attribute::views_before, spec.find_axis(spec.find_axis("angle") ? "angle" : "frame"));
  keep_along(attribute::time_points, spec.find_axis("t"));
  keep_along(attribute::columns, spec.rank() - 1);
  keep_along(attribute::rows, row_axis(spec));
  for (int axis = 0; axis < spec.rank(); ++axis)
    keep_along(AttributeKey<Numbers>{"offsets." + spec.axes[axis].name}, axis);
}

}  // namespace lockstep
