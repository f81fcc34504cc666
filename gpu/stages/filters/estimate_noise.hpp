#pragma once

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

/// The mean magnitude of the finite responses to the 3 x 3 mask of Immerkaer (1996).
template <class T>
double roughness(const T* in, Volumes images);

}  // namespace lockstep::gpu
