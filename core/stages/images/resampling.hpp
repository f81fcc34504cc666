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

/// Comparison::ties for a warp: with `nearest`, a position halfway between two pixels may take
/// either.
Array halfway_pixels(const Array& input, const Warp& warp, const Parameters& parameters);

}  // namespace lockstep::images
