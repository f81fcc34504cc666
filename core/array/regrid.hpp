#pragma once

#include "core/array/spec.hpp"
#include "core/base/text.hpp"

// These functions update an array's attributes when its axes change. Every stage and reader that
// changes a grid uses them, so that angles, names and positions stay with their elements.
namespace lockstep {

/// Index i of the result lies at index `first + i * step` of the source.
struct Resampling {
  double first = 0;
  double step = 1;
  Index size = 0;
};

ArraySpec resampled(ArraySpec spec, int axis, Resampling along);

/// Removes an axis. The result is positioned at the middle of that axis.
ArraySpec without_axis(ArraySpec spec, int axis);

/// Axis i of the result is axis order[i] of the argument.
ArraySpec transpose(const ArraySpec& spec, const std::vector<int>& order);

void rename_axes(ArraySpec& spec, const Names& names);

/// Drops each list attribute whose length differs from its axis's, as can happen in an edited file.
void drop_misfit_lists(ArraySpec& spec);

}  // namespace lockstep
