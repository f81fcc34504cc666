#pragma once

#include "core/stages/filters/border.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Index i along an axis of the output holds index first + step * i of the input.
struct MappedAxis {
  Index from = 1;
  Index to = 1;
  Index first = 0;
  Index step = 1;
};

/// Crops, pads or flips an array. `width` is an element's size in bytes.
void remap(const void* in, void* out, Index width, std::vector<MappedAxis> axes,
           filters::Border border);

}  // namespace lockstep::gpu
