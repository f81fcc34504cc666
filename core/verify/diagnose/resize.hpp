// Giving a stage's inputs other sizes.

#pragma once

#include "core/array/array.hpp"
#include "core/stage/program.hpp"

namespace lockstep::diagnose {

/// Axes of the inputs that change together, each as a port and an axis. The first decides the
/// sizes.
using Group = std::vector<std::pair<std::string, int>>;

/// The groups in which an axis might change: with matching axes of the inputs, and perhaps alone.
std::vector<Group> groups_for(const Arrays& inputs, const std::string& lead, int axis,
                              bool shapes_are_checked);

Arrays cut(Arrays inputs, const Group& group, Range range);

/// Cuts the axes to a length, or repeats their elements up to it.
Arrays with_length(Arrays inputs, const Group& group, Index length);

/// The largest block size of the launches along an axis, counted from the last.
Index block_along(const std::optional<Program>& program, int from_last);

}  // namespace lockstep::diagnose
