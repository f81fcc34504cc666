#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::images {

/// A random mask, with `dimensions` and `connectivity`.
StageExample connectivity_example(Draw& draw);

/// A random mask, with `dimensions`.
StageExample mask_example(Draw& draw);

}  // namespace lockstep::images
