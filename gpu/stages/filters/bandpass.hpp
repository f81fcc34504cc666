#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

template <class T>
void keep_band(Complex<T>* half_spectrum, Volumes shape, double small, double large);

}  // namespace lockstep::gpu
