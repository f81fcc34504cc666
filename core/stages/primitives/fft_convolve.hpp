#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep {

/// The next even length with no prime factor above 7. A length of 1 stays.
Index fast_fft_length(Index least);

namespace primitives {

/// The input and the weights of fft_convolve as volumes, and the grid that it transforms.
struct ConvolutionGrid {
  Volumes image;
  Volumes weights;
  Volumes grid;
};

ConvolutionGrid convolution_grid(const InputSpecs& inputs, const Parameters& parameters);

}  // namespace primitives
}  // namespace lockstep
