#pragma once

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

template <class T>
void blank_outside(const T* in, const Volumes& shape, double diameter, T value, T* out);

}  // namespace lockstep::gpu
