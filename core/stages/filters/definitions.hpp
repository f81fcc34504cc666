#pragma once

#include <vector>

#include "core/stage/call.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {

/// The parameter `border`.
ParameterDeclaration border(const char* preset = "reflect");

/// The shape rule of a filter that reads `radius` pixels along each axis of an image or a volume.
Derivation derive_filter(const InputSpecs& inputs, const Parameters& parameters, Index radius);

/// The state of total-variation denoising: a vector for each element of the image.
ArraySpec gradient_spec(ArraySpec image, int dimensions);

/// Whether remove_outliers passes this input on unchanged.
bool spares_outliers(const ArraySpec& spec, const Parameters& parameters);

/// Gives a filter the parameter `missing`, which keeps NaN from spreading.
StageDeclaration around_missing(StageDeclaration stage);

/// How a backend fills in NaN before such a filter.
struct NanFill {
  Volumes shape;
  Index reach;
  bool restores;  ///< Whether the first output gets the NaN back; a solver's state does not.
};

/// The filling that a call needs, or nothing if it lets NaN spread.
std::optional<NanFill> filling_of(const Call& call, const InputSpecs& inputs);

}  // namespace lockstep::filters
