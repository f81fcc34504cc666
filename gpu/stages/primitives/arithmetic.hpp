#pragma once

#include "gpu/runtime.hpp"
#include "gpu/stages/primitives/operation.hpp"

namespace lockstep::gpu {

/// out[i] = a[i] op b[i % period], on complex numbers if `complex`.
template <class T>
void combine(const T* a, const T* b, T* out, Index size, Index period, Operation op, bool complex);

}  // namespace lockstep::gpu
