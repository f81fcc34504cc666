#pragma once

#include "core/array/array.hpp"
#include "core/stages/deconvolution/definitions.hpp"

// What the host does with a measured PSF before a backend sees it.
namespace lockstep::deconvolution {

/// One channel of a PSF, cleaned and with no negative value. Throws InputError if none is positive.
Numbers cleaned_channel(const Array& psf, const Volumes& shape, Index channel,
                        const Parameters& parameters);

/// The centroid along z, y and x of the values that are at least that part of the greatest.
std::array<double, 3> peak_position(const Numbers& psf, const Volumes& shape, double level);

/// The length that covers an axis with voxels `ratio` times as long, wherever they begin.
Index resampled_length(Index length, double ratio);

/// Shares a PSF's light among voxels that are `ratios` times as long, one of which is centred on
/// its peak. An axis whose ratio is 1 stays as it is.
Numbers resample_psf(Numbers psf, const Volumes& shape, const std::array<double, 3>& ratios);

}  // namespace lockstep::deconvolution
