#pragma once

#include "gpu/stages/primitives/lines.hpp"

namespace lockstep::gpu {

/// Writes the mean of the first `count` values along each line.
template <class T>
void mix_channels(const T* in, LineSet lines, Index count, T* out);

}  // namespace lockstep::gpu
