#pragma once

#include "core/stages/deconvolution/definitions.hpp"
#include "gpu/operators/convolution.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Each channel's part of the input `psf`, which is empty if there is none.
using GivenPsfs = std::vector<std::vector<double>>;
GivenPsfs fetch_psfs(Task& task, const deconvolution::BlurLayout& layout);

/// Writes the half spectrum of each channel's PSF on the grid, and sets the counter `pedestal`.
template <class T>
void find_transfer_functions(Task& task, const deconvolution::BlurLayout& layout, GivenPsfs given,
                             Complex<T>* spectra);

/// Writes the part of the grid that holds the image to the output.
void write_cropped(Task& task, const deconvolution::BlurLayout& layout, const void* grid_values);

}  // namespace lockstep::gpu
