#pragma once

#include <cmath>

#include "core/stage/declaration.hpp"
#include "core/stages/ct/projection_geometry.hpp"

namespace lockstep::attribute {

/// This is "curved" if the detector is part of a cylinder about the source, and absent if it is
/// flat.
inline constexpr AttributeKey<std::string> detector_shape{"beam.detector_shape"};

}  // namespace lockstep::attribute

// These functions turn a scan's attributes and a stage's parameters into rays. They throw
// InputError, naming what is missing or impossible.
namespace lockstep::ct {

/// The parameters of scan_geometry, and the scan after those that are set have been applied to it.
std::vector<ParameterDeclaration> beam_parameters();
ArraySpec with_beam(ArraySpec scan, const Parameters& parameters);

ParameterDeclaration center_parameter();

/// The parameters for the centre and the volume's position; with `sizes`, also for its extent.
std::vector<ParameterDeclaration> placing_parameters(bool sizes);

Port vectors_port();

/// The geometry of a circular scan, in millimetres, or in pixels if a parallel scan has no pixel
/// size.
struct Beam {
  bool divergent = false;
  bool cone = false;
  double source = 0;    ///< The distance from the source to the axis.
  double detector = 0;  ///< The distance from the source to the detector.
  double pixel = 1;
  double pixel_height = 1;
  double center = 0;
  double center_row = 0;
  double tilt = 0;      ///< The detector's tilt in radians.
  bool curved = false;  ///< `pixel` is then a length of arc, at the radius `detector`.

  [[nodiscard]] double magnification() const { return divergent ? detector / source : 1; }
  [[nodiscard]] bool is_planar() const { return !cone && tilt == 0; }
  /// The angle between the axis and the ray that meets the detector `aside` from it, in units of
  /// the detector's distance.
  [[nodiscard]] double fan_angle(double aside) const { return curved ? aside : std::atan(aside); }
};

Beam beam_of(const ArraySpec& scan, const Parameters& parameters);

/// The volume that a stage reconstructs from a scan and, if they are given, its vectors.
ArraySpec volume_of(const InputSpecs& inputs, const Parameters& parameters);

/// The volume that an iterative stage solves for: volume_of with a margin on every side.
ArraySpec solved_volume(const InputSpecs& inputs, const Parameters& parameters);

/// Checks the geometry of a scan and a volume, as far as that can be done without the vectors'
/// values. Returns whether each row sees only its own slice.
bool check_geometry(const ArraySpec& scan, const ArraySpec& volume, const InputSpecs& inputs,
                    const Parameters& parameters);

/// The shape rule of a stage that projects a scan back into volume_of.
Derivation derive_back_projection(const InputSpecs& inputs, const Parameters& parameters);

/// The rays of every view. `vectors` is empty for a circular scan, or has twelve numbers a view.
ProjectionGeometry projection_geometry(const ArraySpec& scan, const ArraySpec& volume,
                                       const Parameters& parameters,
                                       const std::vector<double>& vectors);

/// The rows whose rays pass within a voxel of `slices`, which is as far as interpolation reaches.
Range rows_meeting(const ProjectionGeometry& geometry, const ViewVectors& view, Range slices);

/// The detector rows that the rays through `slices` meet, for a circular cone or tilted scan.
Band band_of(const ArraySpec& scan, const ArraySpec& volume, const Parameters& parameters,
             Range slices);

}  // namespace lockstep::ct
