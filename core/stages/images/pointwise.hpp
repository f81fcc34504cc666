#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::images {

/// The shape rule of a stage that maps each element by itself to `type`.
Derivation pointwise(const ArraySpec& spec, DType type);

/// The shape rule of a stage whose output has its input's shape, but not its unit.
Derivation without_unit(const InputSpecs& inputs, const Parameters& parameters);

ParameterDeclaration histogram_bins();
StageExample bins_example(Draw& draw);

}  // namespace lockstep::images
