#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::filters {

/// The shape rule of a median filter. `treatment` says what becomes of wide integers.
Derivation derive_median(const InputSpecs& inputs, const Parameters& parameters,
                         Integers treatment);

ParameterDeclaration window_size();

}  // namespace lockstep::filters
