#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

void stripe_gains(const Volumes& mirrored, int levels, int order, double sigma, float* gains);
void mirror_sinograms(Scan scan, Index first_row, const Volumes& shape, float* mirrored);
void damp_stripes(const Volumes& shape, const float* gains, Complex<float>* spectra);
void crop_sinograms(Scan scan, Index first_row, const Volumes& shape, const float* mirrored,
                    float* out);

}  // namespace lockstep::gpu
