#pragma once

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

template <class T>
void replace_odd_pixels(const T* in, Volumes shape, double factor, T* out);

}  // namespace lockstep::gpu
