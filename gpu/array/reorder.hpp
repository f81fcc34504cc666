#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// An axis of a transposition's output, with the elements between its neighbours on either side.
struct Stride {
  Index extent;
  Index in;
  Index out;
};

/// Transposes an array. `axes` are in the output's order; `width` is an element's size in bytes.
void reorder(const void* in, void* out, Index width, std::vector<Stride> axes);

}  // namespace lockstep::gpu
