#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

void stripe_gains(const Volumes& mirrored, int levels, int order, double sigma, float* gains);
void mirror_sinogram(Scan scan, Index row, float* mirrored);
void damp_stripes(Complex<float>* spectrum, const float* gains, Index count);
void crop_sinogram(Scan scan, Index row, const float* mirrored, float* out);

}  // namespace lockstep::gpu
