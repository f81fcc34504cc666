#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::filters {

/// The parameter `noise` of a denoising filter.
ParameterDeclaration noise_parameter();

}  // namespace lockstep::filters
