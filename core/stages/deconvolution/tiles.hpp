#pragma once

#include "core/stages/deconvolution/definitions.hpp"
#include "core/stages/stream.hpp"

// A deconvolution that does not fit in memory works on overlapping tiles (docs/microscopy.md).
namespace lockstep::deconvolution {

/// The bytes that the smallest useful tile takes, if its neighbours share `overlap` with it.
Index least_tile_room(const BlurLayout& layout, const Shape& overlap);

/// The sides of the tiles of which the fewest cover a volume, and that fit the stream's room.
Shape tile_lengths(const StreamedCall& stream, const BlurLayout& layout, const Shape& overlap);

/// The box in a whole array of a box within one of its volumes.
Box box_in_volume(const ArraySpec& spec, const BlurLayout& layout, Index volume, const Box& within);

/// The PSF of a volume's channel as a stage's input, or no input if the PSF is a Gaussian.
Arrays psf_input(const StreamedCall& stream, const BlurLayout& layout, Index volume);

/// The stage's parameters for a tile, which must not be taken for an array of another kind.
Parameters tile_parameters(const StreamedCall& stream, const BlurLayout& layout);

/// Returns nothing for a periodic border.
std::optional<Streaming> streamed_richardson_lucy(const BlurLayout& layout,
                                                  const Parameters& parameters);
std::optional<Streaming> streamed_wiener(const BlurLayout& layout, const Parameters& parameters);

}  // namespace lockstep::deconvolution
