#pragma once

#include "core/stages/declarations.hpp"
#include "core/stages/deconvolution/definitions.hpp"

namespace lockstep::deconvolution {

using TiledMethod = std::optional<Streaming> (*)(const BlurLayout&, const Parameters&);

/// Completes a deconvolution with its ports, its PSF parameters and its shape rule. `in_tiles`
/// gives its method for volumes that do not fit in memory.
StageDeclaration deconvolving(StageDeclaration stage, TiledMethod in_tiles);

/// Whether a stage that is given no PSF takes a Gaussian, and not that of a microscope.
bool is_gaussian(const Parameters& parameters);

/// The image's voxel size over the PSF's, along z, y and x. It is exactly 1 where they are within
/// 1%, or one is not known.
std::array<double, 3> voxel_ratios(const ArraySpec& image, const ArraySpec& psf, int dimensions);

/// Gives both sizes along the last axis whose ratio is not 1.
std::string describe_misfit(const ArraySpec& image, const ArraySpec& psf,
                            const std::array<double, 3>& ratios);

/// The grid on which the PSF's blur of one volume does not wrap around.
Volumes padded_grid(Volumes image, const Volumes& psf);

Scratch blur_scratch(const BlurLayout& layout);

inline Shape sides_of(const Volumes& shape) { return {shape.depth, shape.height, shape.width}; }

StageExample blurred_example(Draw& draw, ParameterValues parameters);

}  // namespace lockstep::deconvolution
