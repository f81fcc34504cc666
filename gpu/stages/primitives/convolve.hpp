#pragma once

#include "core/stages/filters/border.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

struct ConvolutionShape {
  Index height;
  Index width;
  Index window_height;
  Index window_width;
  Index sign;  ///< -1 to convolve, 1 to correlate.
  filters::Border border;
};

/// Makes the `count` outputs from offset `first` on.
template <class T>
void convolve_pixels(const T* in, const T* weights, T* out, ConvolutionShape shape, Index first,
                     Index count);

}  // namespace lockstep::gpu
