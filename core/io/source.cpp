#include "core/io/source.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

namespace lockstep::io {
namespace {

std::optional<double> millimetres_in(const std::string& unit) {
  const std::map<std::string, double> lengths{{"m", 1e3},   {"cm", 10},   {"mm", 1},   {"um", 1e-3},
                                              {"µm", 1e-3}, {"μm", 1e-3}, {"nm", 1e-6}};
  const auto length = lengths.find(unit);
  return length == lengths.end() ? std::nullopt : std::optional(length->second);
}

void apply_spacing(ArraySpec& spec, const std::vector<double>& spacing, double millimetres) {
  std::vector<Axis*> spatial;
  for (Axis& axis : spec.axes) {
    if (axis.name != "angle" && axis.name != "frame" && axis.name != "t") spatial.push_back(&axis);
  }
  if (spacing.size() != 1 && spacing.size() != spatial.size()) {
    throw InputError(fmt::format("spacing has {} values, but {} has {} axes in space",
                                 spacing.size(), describe(spec), spatial.size()));
  }
  for (std::size_t i = 0; i < spatial.size(); ++i) {
    spatial[i]->spacing = millimetres * spacing[spacing.size() == 1 ? 0 : i];
  }
}

Box box_of(const ArraySpec& spec, const std::vector<Selection>& selections) {
  Box box = whole_box(spec);
  for (const Selection& selection : selections) {
    const auto axis = spec.find_axis(selection.axis);
    if (!axis) continue;
    const Index size = spec.extent(*axis);
    const Range range{selection.from, selection.to.value_or(size)};
    if (selection.to && range.size() <= 0) {
      throw InputError(selection.origin + " selects nothing, as the end is excluded");
    }
    if (range.size() <= 0 || range.to > size) {
      throw InputError(fmt::format("{} asks for {}:{}, but {} runs 0:{} (the end is excluded)",
                                   selection.origin, range.from, range.to, selection.axis, size));
    }
    box[*axis] = range;
  }
  return box;
}

/// The place of an axis in a stack of frames; nothing for any other axis.
std::optional<int> place_in_frames(const Axis& axis) {
  if (axis.name == "angle" || axis.name == "frame") return 0;
  if (axis.name == "row") return 1;
  if (axis.name == "column") return 2;
  return std::nullopt;
}

}  // namespace

void name_axes(StoredArray& array, const Names& names) {
  if (names.size() != array.spec.axes.size() ||
      std::set(names.begin(), names.end()).size() != names.size()) {
    throw InputError(fmt::format("axes ({}) must give a different name to each axis of {}",
                                 join(names), describe(array.spec)));
  }
  for (std::size_t i = 0; i < names.size(); ++i) array.spec.axes[i].name = names[i];
  array.named_axes = true;
}

void apply_description(StoredArray& array, const InputDefinition& input) {
  if (!input.axes.empty()) name_axes(array, input.axes);
  const auto length = millimetres_in(input.unit);
  if (!input.spacing.empty()) {
    if (!length && !input.unit.empty()) {
      throw InputError(unknown_name("unit of spacing", input.unit, {"m", "cm", "mm", "um", "nm"}));
    }
    apply_spacing(array.spec, input.spacing, length.value_or(1));
  } else if (length) {
    throw InputError(fmt::format("the unit {0} needs a pixel size, as in --set {1}.spacing=0.65",
                                 input.unit, input.name));
  } else if (!input.unit.empty()) {
    array.spec.attributes.unit = input.unit;
  }
}

Source make_source(const StoredArray& array, const std::vector<Selection>& selections,
                   const Path& file) {
  if (array.spec.size() == 0) throw InputError("it is empty: " + describe(array.spec));
  const Box box = box_of(array.spec, selections);
  const std::vector<Axis>& axes = array.spec.axes;
  const bool frames =
      array.spec.find_axis("column") &&
      std::ranges::all_of(axes, [](const Axis& axis) { return place_in_frames(axis).has_value(); });
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  if (frames) std::ranges::sort(order, {}, [&](int axis) { return place_in_frames(axes[axis]); });

  const Source selected = crop(Source{array.spec, array.read, file}, box);
  ArraySpec spec = transpose(selected.spec, order);
  const bool one_row = frames && !spec.find_axis("row");
  if (one_row) spec.axes.insert(spec.axes.end() - 1, {"row", 1, spec.axes.back().spacing});
  const auto read = [=](const Box& wanted, const Monitor& monitor) {
    Box part = wanted;
    if (one_row) part.erase(part.end() - 2);
    Box stored(part.size());
    for (std::size_t axis = 0; axis < part.size(); ++axis) stored[order[axis]] = part[axis];
    return Array(crop(spec, wanted), transpose(selected.read_box(stored, monitor), order).memory());
  };
  return {spec, read, file};
}

}  // namespace lockstep::io
