#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::tomography {

std::vector<StageDeclaration> stages();

}  // namespace lockstep::tomography
