#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

struct Matrices {
  Index batch;
  Index rows;
  Index depth;
  Index columns;
  Index right_stride;  ///< The elements from one right matrix to the next.
};

/// The tiles of the output: `first` and `count` of multiply() are among these.
Index product_tiles(Matrices size);

template <class T>
void multiply(const T* a, const T* b, T* out, Matrices size, Index first, Index count);

}  // namespace lockstep::gpu
