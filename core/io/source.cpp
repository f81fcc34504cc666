#include "core/io/source.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/io/selected.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

bool is_in_space(const Axis& axis) {
  return std::ranges::count(Names{"angle", "frame", "t", "c", "coil", colour_axis}, axis.name) == 0;
}

void apply_spacing(ArraySpec& spec, const std::vector<double>& spacing, double millimetres) {
  std::vector<Axis*> spatial;
  for (Axis& axis : spec.axes) {
    if (is_in_space(axis)) spatial.push_back(&axis);
  }
  if (spacing.size() != 1 && spacing.size() != spatial.size()) {
    throw InputError(fmt::format("spacing has {} values, but {} has {} axes in space",
                                 spacing.size(), describe(spec), spatial.size()));
  }
  for (std::size_t i = 0; i < spatial.size(); ++i) {
    spatial[i]->spacing = millimetres * spacing[spacing.size() == 1 ? 0 : i];
    spec.attributes.erase("offsets." + spatial[i]->name);
  }
}

/// The position of an axis in (angle or frame, row, column); nothing for any other axis.
std::optional<int> place_in_frames(const Axis& axis) {
  if (axis.name == "angle" || axis.name == "frame") return 0;
  if (axis.name == "row") return 1;
  if (axis.name == "column") return 2;
  return std::nullopt;
}

void note_detector_steps(ArraySpec& spec, const std::vector<Axis>& axes,
                         const std::vector<SteppedRange>& ranges) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::string& name = axes[axis].name;
    if (ranges[axis].step == 1 || (name != "row" && name != "column")) continue;
    const AttributeKey<double> key = name == "row" ? attribute::row_step : attribute::column_step;
    spec.attributes.set(key,
                        spec.attributes[key].value_or(1) * static_cast<double>(ranges[axis].step));
  }
}

}  // namespace

bool has_plain_axes(const ArraySpec& spec) {
  return std::ranges::all_of(spec.axes, [](const Axis& axis) {
    return axis.name == "t" || axis.name == "z" || axis.name == "y" || axis.name == "x";
  });
}

Source watched(const StoredArray& array, const Path& file) {
  const std::string label =
      array.name.empty() || file.empty() ? file.string() : file.string() + ":" + array.name;
  const auto read = [=, warned = std::make_shared<bool>()](const Box& box, const Monitor& monitor) {
    Array values = array.read(box, monitor);
    if (file.empty() || !monitor.on_print || std::exchange(*warned, true)) return values;
    for (const std::string& warning : array.warnings)
      monitor.warn(fmt::format("{}: {}", label, warning));
    if (const Index count = count_not_finite(values); count > 0)
      monitor.warn(fmt::format("{}: it holds NaN or infinity in {} of {}", label, count,
                               counted(parts_of(values).size(), "value")));
    return values;
  };
  return {array.spec, read, file, {}, array.read_unit, array.buffer};
}

void name_axes(StoredArray& array, const Names& names) {
  if (names.size() != array.spec.axes.size() ||
      std::set(names.begin(), names.end()).size() != names.size()) {
    throw InputError(fmt::format("axes ({}) must give a different name to each axis of {}",
                                 join(names), describe(array.spec)));
  }
  rename_axes(array.spec, names);
  for (Axis& axis : array.spec.axes) {
    if (is_in_space(axis)) continue;
    axis.spacing = 0;
    for (const char* group : {"direction.", "offsets."})
      array.spec.attributes.erase(group + axis.name);
  }
  // The new names override the format's meaning of the axes.
  array.stage_order.clear();
  array.spec.attributes.erase(attribute::bart_dimensions);
}

void apply_description(StoredArray& array, const std::string& name, const Names& axes,
                       const Numbers& spacing, const std::string& unit) {
  if (!axes.empty()) name_axes(array, axes);
  const auto length = millimetres_in(unit);
  if (!spacing.empty()) {
    if (!length && !unit.empty()) {
      throw InputError(unknown_name("unit of spacing", unit, {"m", "cm", "mm", "um", "nm"}));
    }
    apply_spacing(array.spec, spacing, length.value_or(1));
  } else if (length) {
    throw InputError(
        fmt::format("the unit {0} needs a pixel size, as in --set {1}.spacing=0.65", unit, name));
  } else if (!unit.empty()) {
    array.spec.attributes.set(attribute::unit, unit);
  }
}

void require_axes(const ArraySpec& spec, const std::vector<Selection>& selections) {
  for (const Selection& selection : selections) {
    if (!spec.find_axis(selection.axis))
      throw InputError(unknown_name("axis", selection.axis, names_of(spec.axes)));
  }
}

Source make_source(const StoredArray& array, const std::vector<Selection>& selections,
                   const Path& file) {
  if (array.spec.size() == 0) throw InputError("it is empty: " + describe(array.spec));
  const std::vector<SteppedRange> ranges = ranges_of(array.spec, selections);
  const std::vector<Axis>& axes = array.spec.axes;
  const bool frames =
      array.spec.find_axis("column") &&
      std::ranges::all_of(axes, [](const Axis& axis) { return place_in_frames(axis).has_value(); });
  std::vector<int> order =
      array.stage_order.empty() ? colour_order(array.spec, false) : array.stage_order;
  if (frames) std::ranges::sort(order, {}, [&](int axis) { return place_in_frames(axes[axis]); });

  const Source selected = watched(picked(array, ranges), file);
  ArraySpec spec = transpose(selected.spec, order);
  const bool one_row = frames && !spec.find_axis("row");
  if (one_row) spec.axes.insert(spec.axes.end() - 1, {"row", 1, spec.axes.back().spacing});
  note_detector_steps(spec, axes, ranges);
  const auto read = [=](const Box& wanted, const Monitor& monitor) {
    Box part = wanted;
    if (one_row) part.erase(part.end() - 2);
    Box stored(part.size());
    for (std::size_t axis = 0; axis < part.size(); ++axis) stored[order[axis]] = part[axis];
    return Array(crop(spec, wanted), transpose(selected.read_box(stored, monitor), order).memory());
  };
  const bool turned = array.read_unit == ReadUnit::frames && (order.empty() || order[0] != 0);
  const bool as_stored = selected.spec.size() == array.spec.size() && std::ranges::is_sorted(order);
  return {spec,
          read,
          file,
          {},
          turned ? ReadUnit::elements : array.read_unit,
          selected.buffer,
          as_stored ? array.on_device : nullptr};
}

}  // namespace lockstep::io
