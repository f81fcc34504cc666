#include "core/io/slices.hpp"

#include <algorithm>

#include "core/array/placement.hpp"

namespace lockstep::io {
namespace {

constexpr AttributeKey<std::string> slice_axis{"slice.axis"};
constexpr AttributeKey<double> slice_index{"slice.index"};
constexpr AttributeKey<double> slice_spacing{"slice.spacing_mm"};
/// This is used if the spacing is uneven.
constexpr AttributeKey<double> slice_offset{"slice.offset_mm"};
constexpr AttributeKey<double> slice_angle{"slice.angle"};
constexpr AttributeKey<double> slice_time{"slice.time"};  ///< This is used if the times are uneven.

/// Collects an attribute from each frame. The result is empty unless every frame has it.
Numbers each_frames(AttributeKey<double> key, const std::vector<StoredArray>& frames) {
  Numbers numbers;
  for (const StoredArray& frame : frames) {
    const auto number = frame.spec.attributes[key];
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// Restores the first axis from the slices' indices. These may have gaps, since a glob may take
/// every other slice and a folder may have lost some.
void restore_axis(ArraySpec& stack, const Numbers& indices,
                  const std::vector<StoredArray>& frames) {
  Attributes& known = stack.attributes;
  stack.axes[0].name = known[slice_axis];
  known.set(attribute::angles, each_frames(slice_angle, frames));
  if (stack.axes[0].name == "t") known.set(attribute::time_points, each_frames(slice_time, frames));
  Numbers offsets = each_frames(slice_offset, frames);
  const double spacing = known[slice_spacing].value_or(0);
  for (std::size_t i = offsets.size(); spacing > 0 && i < indices.size(); ++i)
    offsets.push_back(indices[i] * spacing);
  for (auto offset = offsets.rbegin(); offset != offsets.rend(); ++offset)
    *offset -= offsets.front();
  const bool unbroken = indices.back() - indices.front() == static_cast<double>(indices.size() - 1);
  if (unbroken && spacing > 0) {
    stack.axes[0].spacing = spacing;
  } else if (!offsets.empty()) {
    set_offsets(stack, 0, offsets);
  } else if (!unbroken && direction_of(stack, stack.axes[0].name)) {
    forget_place(stack);
  }
  if (!unbroken && stack.axes[0].name == "t") known.erase(attribute::time_step);
}

}  // namespace

ArraySpec slice_spec(const ArraySpec& stack, Index index) {
  ArraySpec slice = resampled(stack, 0, {static_cast<double>(index), 1, 1});
  const Axis& axis = stack.axes[0];
  Attributes& known = slice.attributes;
  known.set(slice_axis, axis.name);
  known.set(slice_index, static_cast<double>(index));
  if (axis.spacing > 0) known.set(slice_spacing, axis.spacing);
  if (const Numbers& offsets = offsets_of(stack, axis.name); !offsets.empty())
    known.set(slice_offset, offsets[index]);
  if (axis.name == "angle" && known.has("angles"))
    known.set(slice_angle, known[attribute::angles][0]);
  if (axis.name == "t" && known.has(attribute::time_points.name))
    known.set(slice_time, known[attribute::time_points][0]);
  slice.axes.erase(slice.axes.begin());
  drop_misfit_lists(slice);
  return slice;
}

void describe_stack(ArraySpec& stack, const std::vector<StoredArray>& frames) {
  const ArraySpec& first = frames[0].spec;
  const Numbers indices = each_frames(slice_index, frames);
  const std::string axis = first.attributes[slice_axis];
  if (!indices.empty() &&
      std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end() && !axis.empty() &&
      !first.find_axis(axis)) {
    for (int i = 0; i < first.rank(); ++i) stack.axes[i + 1].name = first.axes[i].name;
    stack.attributes = first.attributes;
    restore_axis(stack, indices, frames);
  } else {
    const auto is_elsewhere = [&](const StoredArray& frame) {
      return !misplacement(frame.spec, first).empty();
    };
    if (first.rank() < 3 || std::ranges::any_of(frames, is_elsewhere)) forget_place(stack);
  }
  stack.attributes.erase("slice");
  drop_misfit_lists(stack);
}

}  // namespace lockstep::io
