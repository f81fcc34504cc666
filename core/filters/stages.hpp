#pragma once

#include <vector>

#include "core/stage/declaration.hpp"

namespace lockstep::filters {

std::vector<StageDeclaration> stages();

/// The parameter `border`.
ParameterDeclaration border();

}  // namespace lockstep::filters
