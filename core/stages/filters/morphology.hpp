#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::filters {

/// Completes a morphological filter, whose window is `size` wide by default.
StageDeclaration with_structuring_element(StageDeclaration stage, double size, Integers treatment);

StageExample structuring_example(Draw& draw, ParameterValues parameters);

}  // namespace lockstep::filters
