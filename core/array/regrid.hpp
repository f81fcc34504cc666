#pragma once

#include "core/array/spec.hpp"
#include "core/base/text.hpp"

// What becomes of an array's attributes when its axes change. Every stage and reader that changes
// a grid goes through these, so that angles, names and places stay with their elements.
namespace lockstep {

/// Index i of the result lies at index `first + i * step` of the source.
struct Resampling {
  double first = 0;
  double step = 1;
  Index size = 0;
};

ArraySpec resampled(ArraySpec spec, int axis, Resampling along);

/// The result lies in the middle of the axis that it lacks.
ArraySpec without_axis(ArraySpec spec, int axis);

/// Axis i of the result is axis order[i] of the argument.
ArraySpec transpose(const ArraySpec& spec, const std::vector<int>& order);

void rename_axes(ArraySpec& spec, const Names& names);

/// Drops the lists that are not as long as their axes, as a file that was edited may have.
void drop_misfit_lists(ArraySpec& spec);

}  // namespace lockstep
