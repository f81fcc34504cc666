#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/base/complex.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

/// Pads the frames from view `first` on to `shape`, with the scan's pixels in the corner.
void pad_frames(Scan scan, Index first, const Volumes& shape, float* padded);
void apply_paganin_filter(const Volumes& shape, double across, double down,
                          Complex<float>* spectra);
void crop_frames(Scan scan, Index first, const Volumes& shape, const float* padded, float* out);

}  // namespace lockstep::gpu
