#pragma once

#include <vector>

#include "core/stages/declarations.hpp"

namespace lockstep::filters {

Derivation derive_gaussian(const InputSpecs& inputs, const Parameters& parameters);
std::vector<ParameterDeclaration> blur_parameters();
StageExample gaussian_example(Draw& draw);

}  // namespace lockstep::filters
