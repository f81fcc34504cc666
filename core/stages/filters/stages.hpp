#pragma once

#include <vector>

#include "core/stage/call.hpp"
#include "core/stages/images/stages.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {

std::vector<StageDeclaration> stages();
std::vector<StageDeclaration> denoising_stages();

/// The parameter `border`.
ParameterDeclaration border(const char* preset = "reflect");

/// For a filter that reaches that far along each axis of an image or a volume.
Derivation derive_filter(const InputSpecs& inputs, const Parameters& parameters, Index radius);

/// The state of total-variation denoising: a vector for each element of the image.
ArraySpec gradient_spec(ArraySpec image, int dimensions);

/// Whether remove_outliers has nothing to do.
bool spares_outliers(const ArraySpec& spec, const Parameters& parameters);

/// Gives a filter the parameter `missing`.
StageDeclaration around_missing(StageDeclaration stage);

/// How a backend fills in NaN before such a filter.
struct Filling {
  Volumes shape;
  Index reach;
  bool restores;  ///< Whether the first output gets the NaN back; a solver's state does not.
};

/// Nothing if the call lets NaN spread.
std::optional<Filling> filling_of(const Call& call, const InputSpecs& inputs);

}  // namespace lockstep::filters
