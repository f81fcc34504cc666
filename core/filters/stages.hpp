#pragma once

#include <vector>

#include "core/images/stages.hpp"

namespace lockstep::filters {

std::vector<StageDeclaration> stages();
std::vector<StageDeclaration> denoising_stages();

/// The parameter `border`.
ParameterDeclaration border(const char* preset = "reflect");

/// For a filter that reaches that far along each axis of an image or a volume.
Derivation derive_filter(const InputSpecs& inputs, const Parameters& parameters, Index radius);

/// The state of total-variation denoising: a vector for each element of the image.
ArraySpec gradient_spec(ArraySpec image, int dimensions);

}  // namespace lockstep::filters
