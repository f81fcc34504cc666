#pragma once

#include <span>

#include "core/stage/declaration.hpp"

namespace lockstep::ct {

/// Columns `first + i * step` of a line, for i below `count`.
struct Strip {
  Index first;
  Index step;
  Index count;
};

/// The outer and the inner strip at each edge of a line, followed by one across the whole line.
std::vector<Strip> decay_strips(Index columns);

/// Decides the line integral of air in each view. A backend measures `means`, the mean of each
/// strip in each view, in the order (row of sampled_rows, strip, view).
Numbers decay_levels(std::span<const double> means, Index views, Index columns);

}  // namespace lockstep::ct
