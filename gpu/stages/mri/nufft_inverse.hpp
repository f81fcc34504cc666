#pragma once

#include "core/stages/mri/nufft_inverse.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

void keep_readout_field(const mri::ReadoutField& field, const Complex<float>* in,
                        Complex<float>* out);

}  // namespace lockstep::gpu
