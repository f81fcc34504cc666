#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/ct/projection_geometry.hpp"

// From a scan's attributes and a stage's parameters to its rays. They throw InputError, naming what
// is missing or impossible.
namespace lockstep::ct {

/// What scan_geometry takes, and the scan with those of them that are set.
std::vector<ParameterDeclaration> beam_parameters();
ArraySpec with_beam(ArraySpec scan, const Parameters& parameters);

ParameterDeclaration center_parameter();

/// The centre, and where the volume lies; with `sizes`, how large it is too.
std::vector<ParameterDeclaration> placing_parameters(bool sizes);

Port vectors_port();

/// Lengths are in millimetres, or in pixels if a parallel scan has no pixel size.
struct Beam {
  bool divergent = false;
  bool cone = false;
  double source = 0;    ///< From the axis.
  double detector = 0;  ///< From the source.
  double pixel = 1;
  double pixel_height = 1;
  double center = 0;
  double center_row = 0;
  double tilt = 0;  ///< Radians.

  [[nodiscard]] double magnification() const { return divergent ? detector / source : 1; }
  [[nodiscard]] bool is_planar() const { return !cone && tilt == 0; }
};

Beam beam_of(const ArraySpec& scan, const Parameters& parameters);

/// What a stage that reads a scan, and perhaps vectors, reconstructs.
ArraySpec volume_of(const InputSpecs& inputs, const Parameters& parameters);

/// What an iterative stage solves for: that volume, in the middle of its margin.
ArraySpec solved_volume(const InputSpecs& inputs, const Parameters& parameters);

/// Checks all that can be known of a scan and a volume without the vectors' values. Returns whether
/// they are planar.
bool check_geometry(const ArraySpec& scan, const ArraySpec& volume, const InputSpecs& inputs,
                    const Parameters& parameters);

/// `vectors` are empty, or twelve for each view.
ProjectionGeometry projection_geometry(const ArraySpec& scan, const ArraySpec& volume,
                                       const Parameters& parameters,
                                       const std::vector<double>& vectors);

/// The rows that the rays through those slices' voxels meet, on a circle that is not planar.
Band band_of(const ArraySpec& scan, const ArraySpec& volume, const Parameters& parameters,
             Range slices);

}  // namespace lockstep::ct
