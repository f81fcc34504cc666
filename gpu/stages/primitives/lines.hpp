#pragma once

#include "gpu/runtime.hpp"
#include "gpu/stages/primitives/operation.hpp"

namespace lockstep::gpu {

/// An array as outer x inner lines, each of `length` elements that lie `inner` apart.
struct LineSet {
  Index outer;
  Index length;
  Index inner;
};

/// out = the total of each line, over `divisor`.
template <class T>
void reduce_lines(const T* in, T* out, LineSet lines, Operation op, T divisor);

template <class T>
void scan_lines(const T* in, T* out, LineSet lines, Operation op, bool inclusive);

}  // namespace lockstep::gpu
