#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::linalg {

/// A random linear system, which is sparse half of the time. With `counts`, nothing in it is
/// negative.
StageExample system_example(Draw& draw, ParameterValues parameters, bool counts);

}  // namespace lockstep::linalg
