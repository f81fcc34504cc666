#pragma once

#include "core/pipeline/pipeline.hpp"

// A convolution's kernel has the axes of its image, but no part of it belongs to a part of that.
namespace lockstep::io {

/// Whether a stage takes the input as its PSF, or as the weights of a convolution.
bool is_kernel(const Pipeline& pipeline, const std::string& input);

/// What a selection of all inputs takes of a kernel. Along an axis of space, that is all of it at
/// the selection's step, through its middle.
Selection for_kernel(Selection selection, const ArraySpec& kernel);

}  // namespace lockstep::io
