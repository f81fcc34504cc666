#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::deconvolution {

struct BlurLayout {
  Volumes image;
  Volumes psf;
  Volumes grid;  ///< The padded array that is transformed, with the image at its start.
  /// The Gaussian's sigma along z, y and x, when there is no measured PSF.
  std::array<double, 3> sigma;
  Index psfs = 1;             ///< There is one PSF, or one for each channel.
  Index volumes_per_psf = 1;  ///< The number of consecutive volumes of one channel.

  [[nodiscard]] Index psf_of(Index volume) const { return volume / volumes_per_psf % psfs; }
};

/// Takes off a measured PSF's offset, and moves it so that it does not wrap around its edges,
/// unless the parameter `psf_cleaning` says not to. Its values must be finite.
void clean_psf(std::span<double> psf, const Volumes& shape, const Parameters& parameters);

BlurLayout layout_of(const InputSpecs& inputs, const Parameters& parameters);

/// Throws the InputError for a PSF that has no positive value, or a value that is not finite.
[[noreturn]] void refuse_psf();

/// Values of at least this part of a PSF's greatest count as its peak.
constexpr double peak_level = 0.99;

/// The value of the counter `pedestal`: the size of a PSF that is large and yet never falls off, or
/// else 0.
constexpr Index pedestal_count(Index size, double least_over_peak) {
  return size > 100 && least_over_peak > 0.01 ? size : 0;
}

// The floors in Richardson-Lucy's definition.
constexpr double least_weight = 0.1;
constexpr double least_blurred = 1e-4;
constexpr double least_gradient = 1e-3;
constexpr double least_extrapolated = 0.1;

}  // namespace lockstep::deconvolution
