#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/monitor.hpp"
#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::deconvolution {

/// What decides the PSF of one channel of a fluorescence microscope. Lengths are in micrometres.
struct Optics {
  std::string microscope;  ///< It is "widefield", "confocal" or "two_photon".
  double aperture = 0;
  double emission = 0;
  double excitation = 0;
  double immersion = 0;
  double medium = 0;
  double pinhole = 0;  ///< The diameter, in Airy units.
  double depth = 0;

  /// The wavelength whose diffraction sets the size of the PSF.
  [[nodiscard]] double wavelength() const {
    return microscope == "two_photon" ? excitation : emission;
  }
};

/// A voxel's size along z, y and x, in micrometres. An image's has no depth.
using VoxelSize = std::array<double, 3>;

/// Neither the image nor the parameters say enough of the microscope.
struct UnknownOptics : InputError {
  using InputError::InputError;
};

std::vector<ParameterDeclaration> optics_parameters();

/// The name of a parameter that describes a microscope and was given, or else an empty one.
std::string given_optics(const Parameters& parameters);

/// The optics of each channel, from the parameters or else from the image's attributes. Throws
/// UnknownOptics, with all that is lacking.
std::vector<Optics> optics_of(const ArraySpec& image, int dimensions, const Parameters& parameters);

VoxelSize voxel_size(const ArraySpec& image, int dimensions);

/// Returns text such as "widefield, aperture 1.4, 520 nm, immersion 1.518".
std::string describe(const Optics& optics);

/// How far the light that matters reaches from the focus along z, and from the axis.
std::array<double, 2> psf_reach(const Optics& optics);

/// Fills a grid of odd sides with the light that each voxel gets from a point in the middle one.
void draw_psf(const Optics& optics, const Volumes& shape, const VoxelSize& voxel,
              std::span<float> psf, const Monitor& monitor);

}  // namespace lockstep::deconvolution
