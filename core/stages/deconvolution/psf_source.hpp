#pragma once

#include "core/array/source.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep::deconvolution {

/// Whether the stage is a built-in deconvolution.
bool takes_psf(const StageDeclaration& stage);

/// The PSF that is made for a deconvolution of that image: from the optics if none was `given`, or
/// from a given one of another voxel size. Returns nothing if the stage can do with what it has.
/// The values are worked out when they are first read, and need no cleaning.
std::optional<Source> psf_for(const ArraySpec& image, const Source* given,
                              const Parameters& parameters);

}  // namespace lockstep::deconvolution
