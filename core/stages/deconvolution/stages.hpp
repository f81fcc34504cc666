#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::deconvolution {

std::vector<StageDeclaration> stages();

struct Layout {
  Volumes image;
  Volumes psf;
  Volumes grid;                 ///< What is transformed. The image lies at its start.
  std::array<double, 3> sigma;  ///< Along z, y and x, of the Gaussian that stands in for a PSF.
  Index psfs = 1;               ///< One, or one for each channel.
  Index volumes_per_psf = 1;    ///< How many in a row are of one channel.

  [[nodiscard]] Index psf_of(Index volume) const { return volume / volumes_per_psf % psfs; }
};

/// Takes off a measured PSF's offset, and moves it so that it does not wrap around its edges,
/// unless the parameter `psf_cleaning` says not to. Its values must be finite.
void clean_psf(std::span<double> psf, const Volumes& shape, const Parameters& parameters);

Layout layout_of(const InputSpecs& inputs, const Parameters& parameters);

/// What a backend throws for a PSF with no positive value, or one that is not finite.
[[noreturn]] void refuse_psf();

/// Values of at least this part of a PSF's greatest count as its peak.
constexpr double peak_level = 0.99;

/// For the counter of a PSF that is large, and yet never falls off.
constexpr Index pedestal_count(Index size, double least_over_peak) {
  return size > 100 && least_over_peak > 0.01 ? size : 0;
}

// The floors in Richardson-Lucy's definition.
constexpr double least_weight = 0.1;
constexpr double least_blurred = 1e-4;
constexpr double least_gradient = 1e-3;
constexpr double least_ahead = 0.1;

}  // namespace lockstep::deconvolution
