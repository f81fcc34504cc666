#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::linalg {

/// Completes a stage whose outputs are a truncated SVD.
StageDeclaration factorising(StageDeclaration stage);

StageExample svd_example(Draw& draw);

}  // namespace lockstep::linalg
