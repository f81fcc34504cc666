#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

/// Completes a stage that only moves elements, of any type.
StageDeclaration moving_elements(StageDeclaration stage);

/// The shape rule of a stage that resamples each axis of its images or volumes as `along` says for
/// that axis's length.
Derivation derive_resampled(const ArraySpec& spec, const Volumes& shape,
                            const std::function<Resampling(Index)>& along);

/// Gives a stage that resamples by a Warp its output and the parameter `interpolation`.
StageDeclaration interpolating(StageDeclaration stage);

/// The shape rule of a stage that resamples by `warp` without changing the shape.
Derivation derive_warp(const ArraySpec& spec, const Warp& warp, const Parameters& parameters);

/// The detector_change of a stage whose own parameters also suit flats and darks.
std::optional<Parameters> same_on_flats(const ArraySpec& input, const Parameters& parameters);

std::string any_interpolation(Draw& draw);

}  // namespace lockstep::images
