// This file turns the metadata of OME-Zarr, and Lockstep's own, into axes and attributes.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/placement.hpp"
#include "core/array/spec_json.hpp"
#include "core/io/formats/zarr/multiscales.hpp"
#include "core/io/units.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::zarr {
namespace {

/// OME-Zarr allows every prefix of the SI before "meter" and "second". An unknown unit gives 0.
double size_of_unit(const std::string& unit, std::optional<double> (*lookup)(const std::string&)) {
  if (const auto size = lookup(unit)) return *size;
  const std::map<std::string, double> prefixes{{"atto", 1e-18}, {"femto", 1e-15}, {"pico", 1e-12},
                                               {"nano", 1e-9},  {"centi", 1e-2},  {"deci", 1e-1},
                                               {"hecto", 1e2},  {"kilo", 1e3},    {"mega", 1e6}};
  for (const auto& [prefix, factor] : prefixes) {
    if (unit.starts_with(prefix)) return factor * lookup(unit.substr(prefix.size())).value_or(0);
  }
  return unit == "day" ? 24 * lookup("hour").value_or(0) : 0;
}

bool are_names(const Names& names) {
  return std::set(names.begin(), names.end()).size() == names.size() &&
         std::ranges::count(names, "") == 0;
}

/// A scale of 1 with no unit is what writers put for a step that they do not know.
void set_time(ArraySpec& spec, const std::string& unit, double step, double start) {
  const double seconds = size_of_unit(unit, seconds_in);
  if (step == 0 || (unit.empty() && step == 1)) return;
  spec.attributes.set(attribute::time_step, step * (seconds > 0 ? seconds : 1));
  if (start != 0) spec.attributes.set(attribute::time_start, start * (seconds > 0 ? seconds : 1));
  spec.attributes.set(attribute::time_unit, seconds > 0 ? "s" : unit);
}

/// Sets the spacing, the place and the times of an array whose axes are in the level's order.
void calibrate(ArraySpec& spec, const OmeLevel& level, Names& warnings) {
  Vec origin;
  bool placed = true;
  Names unknown;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const auto& [name, type, unit] = level.axes[axis];
    Axis& own = spec.axes[axis];
    const double scale = level.scale[axis];
    if (own.name == "t") set_time(spec, unit, scale, level.translation[axis]);
    if (type != "space") continue;
    const double millimetres = size_of_unit(unit, millimetres_in);
    own.spacing = std::isfinite(scale * millimetres) ? std::abs(scale) * millimetres : 0;
    if (millimetres == 0 && scale != level.factor[axis])
      unknown.push_back(fmt::format("{} {:g}{}", name, scale, unit.empty() ? "" : " " + unit));
    if (own.spacing == 0 && own.size == 1) continue;
    const Vec along{name == "x" ? 1.0 : 0, name == "y" ? 1.0 : 0, name == "z" ? 1.0 : 0};
    placed = placed && own.spacing > 0 && along.dot(along) > 0;
    origin = origin + along * (level.translation[axis] * millimetres);
    set_direction(spec, own.name, along * std::copysign(1.0, scale));
  }
  placed&& spec.attributes.has("direction") ? set_origin(spec, origin) : forget_place(spec);
  if (!unknown.empty())
    warnings.push_back(fmt::format(
        "its scale ({}) has no unit of length, so its voxel size is unknown; an input's spacing "
        "gives it",
        join(unknown)));
}

std::optional<ArraySpec> own_spec(const Node& node, DType dtype) {
  const auto spec = parse_spec_json(member(member(node.attributes, "lockstep"), "array").dump());
  return spec ? std::optional(spec->as(dtype)) : std::nullopt;
}

/// Restores an array that Lockstep wrote, with its axes in their own order. Returns false if the
/// store has no such description, or if that no longer fits.
bool restore(StoredArray& array, const Node& group, const OmeLevel& level) {
  std::optional<ArraySpec> own = own_spec(group, array.spec.dtype);
  if (!own || own->rank() != array.spec.rank()) return false;
  ArraySpec spec = *own;
  const Json& notes = group.attributes["lockstep"];
  const std::vector<int> order = order_in(member(notes, "order"), spec.axes.size());
  std::vector<int> back(order.size());
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const double factor = level.factor[axis];
    const Index size = array.spec.extent(axis);
    if (!(factor >= 1) || std::ceil(static_cast<double>(spec.extent(order[axis])) / factor) !=
                              static_cast<double>(size))
      return false;
    spec = resampled(spec, order[axis], {(factor - 1) / 2, factor, size});
    back[order[axis]] = axis;
  }
  if (member(notes, "calibration") != calibration_of(group.ome()["multiscales"][0])) {
    spec = transpose(spec, order);
    forget_place(spec);
    spec.attributes.erase("time");
    calibrate(spec, level, array.warnings);
    spec = transpose(spec, back);
  }
  const bool turned = !std::ranges::is_sorted(back);
  array = transposed(array, back);
  if (turned) array.read_unit = ReadUnit::elements;
  array.spec = spec;
  return true;
}

/// Many writers give every image all five axes. As for OME-TIFF, those of length one are left out.
void drop_single_axes(StoredArray& array) {
  const Box whole = whole_box(array.spec);
  ArraySpec spec = array.spec;
  for (int axis = spec.rank() - 1; axis >= 0 && spec.rank() > 2; --axis) {
    const Axis& own = spec.axes[axis];
    if (own.size == 1 && (own.name == "t" || own.name == "c" || own.name == "z"))
      spec = without_axis(spec, axis);
  }
  const StoredArray fewer = filled_by(
      spec, [whole, spec, all = array](const Box& box, const Array& into, const Monitor& monitor) {
        Box wide = whole;
        for (int axis = 0; axis < spec.rank(); ++axis)
          wide[all.spec.find_axis(spec.axes[axis].name).value_or(0)] = box[axis];
        read_into(all, wide, into.memory(), monitor);
      });
  std::tie(array.spec, array.read, array.fill) = std::tie(spec, fewer.read, fewer.fill);
}

/// Some writers put x first, and stages take the last two axes for an image.
void order_for_stages(StoredArray& array) {
  const Names usual{"t", "c", "z", "y", "x"};
  const auto place = [&](int axis) { return std::ranges::find(usual, array.spec.axes[axis].name); };
  std::vector<int> order(array.spec.axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::count(order, usual.end(), place) > 0) return;
  std::ranges::sort(order, {}, place);
  if (!std::ranges::is_sorted(order)) array.stage_order = order;
}

}  // namespace

void describe_level(StoredArray& array, const Node& group, const OmeLevel& level) {
  if (level.axes.size() != array.spec.axes.size())
    refuse_metadata(fmt::format("its image has {} axes, and its level {} has {}", level.axes.size(),
                                level.path, array.spec.rank()));
  if (restore(array, group, level)) return;
  Names names;
  for (const OmeAxis& axis : level.axes)
    names.push_back(axis.type == "time" ? "t" : axis.type == "channel" ? "c" : axis.name);
  if (!are_names(names)) refuse_metadata(fmt::format("its axes are ({})", join(names)));
  rename_axes(array.spec, names);
  calibrate(array.spec, level, array.warnings);
  drop_single_axes(array);
  order_for_stages(array);
}

void describe_plain(StoredArray& array, const Node& node) {
  if (const auto own = own_spec(node, array.spec.dtype);
      own && own->shape() == array.spec.shape()) {
    array.spec = *own;
    return;
  }
  // Zarr 2 has no names of its own, and xarray keeps them in an attribute.
  Names names;
  for (const Json& name : node.version == 3 ? member(node.metadata, "dimension_names")
                                            : member(node.attributes, "_ARRAY_DIMENSIONS"))
    names.push_back(name.is_string() ? name : "");
  if (names.size() == array.spec.axes.size() && are_names(names)) rename_axes(array.spec, names);
  if (const Json& unit = member(node.attributes, "units"); unit.is_string())
    array.spec.attributes.set(attribute::unit, unit);
  order_for_stages(array);
}

}  // namespace lockstep::io::zarr
