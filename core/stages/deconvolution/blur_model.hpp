#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::deconvolution {

/// Completes a deconvolution with its ports, its PSF parameters and its shape rule.
StageDeclaration deconvolving(StageDeclaration stage);

StageExample blurred_example(Draw& draw, ParameterValues parameters);

}  // namespace lockstep::deconvolution
