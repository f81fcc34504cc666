#pragma once

#include <span>

#include "core/stage/declaration.hpp"

namespace lockstep::ct {

StageDeclaration find_beam_decay();
StageDeclaration remove_beam_decay();

/// Columns `first + i * step` of a line, for i below `count`.
struct Strip {
  Index first;
  Index step;
  Index count;
};

/// The outer and the inner strip at each edge, and then one across the whole line.
std::vector<Strip> decay_strips(Index columns);

/// Decides each view's level. A backend measures `means`: for each of sampled_rows, for
/// each strip, its mean in each view.
Numbers decay_levels(std::span<const double> means, Index views, Index columns);

}  // namespace lockstep::ct
