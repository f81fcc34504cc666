#pragma once

#include <array>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

std::vector<StageDeclaration> geometry_stages();
std::vector<StageDeclaration> intensity_stages();
std::vector<StageDeclaration> measure_stages();

StageDeclaration to_grey();
StageDeclaration repair_pixels();
StageDeclaration remove_background();
StageDeclaration fill_holes();
StageDeclaration distance();
StageDeclaration watershed();
StageDeclaration select_objects();
StageDeclaration find_scaling();
StageDeclaration regions();

/// Throws InputError unless int32 can number its elements.
void require_countable(const ArraySpec& spec);

/// The parameter `dimensions`. Unless it is `automatic`, its default is 2.
ParameterDeclaration dimensions(bool automatic = false);

Port images_port();

/// Over the last two or three axes. Throws InputError if those are not in space.
Volumes volumes_of(const ArraySpec& spec, int dimensions);

/// By the parameter `dimensions`, or else with the axis z if there is one.
Volumes volumes_of(const ArraySpec& spec, const Parameters& parameters);

/// With its last axes at the lengths of `shape`.
ArraySpec resized(ArraySpec spec, const Volumes& shape);

/// For a stage whose result at a place depends on all of that image or volume, and on no other.
Derivation derive_by_volume(const ArraySpec& spec, const Volumes& shape);

/// For otsu with a noise floor: the bin edge to take in place of Otsu's own.
Index edge_above_noise(const Shape& counts, Index edge, double deviations);

/// The values that to_grey averages: for each of `outer` times `inner` places, `count` of the
/// `length` along the axis between, from `first` on.
struct GreyMix {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;
  Index first = 0;
  Index count = 1;
};

GreyMix grey_mix(const ArraySpec& spec, const Parameters& parameters);

/// remove_background's cells in each image, and the background at their middles, given their least
/// finite values or infinity.
Volumes background_cells(const ArraySpec& spec, const Parameters& parameters);
Numbers background_levels(Numbers least, Index height, Index width);

/// Along x, y and z, the size of a voxel over its width.
std::array<double, 3> relative_spacing(const ArraySpec& spec, int dimensions);

/// How many finite values are not whole, and how many of those lie between -1 and 1.
struct Fractions {
  Index all = 0;
  Index small = 0;
};

/// The step and the offset that find_scaling gives.
std::pair<double, double> scaling_for(double least, double most, Fractions fractions,
                                      const Parameters& parameters);

/// The parameter `sigma_z`, or else `sigma` in the spacing of z.
double sigma_along_z(const ArraySpec& spec, const Parameters& parameters);
ParameterDeclaration sigma_z();

/// Index i along an axis of the output holds index first + step * i of the input.
struct AxisMap {
  Index first = 0;
  Index step = 1;
};

/// For crop, pad and flip.
std::vector<AxisMap> axis_maps(const std::string& kind, const ArraySpec& spec,
                               const Parameters& parameters);

/// The input's z, y and x, each as weights of the output's z, y, x and 1.
using Affine = std::array<std::array<double, 4>, 3>;

struct Warp {
  Volumes from;
  Volumes to;
  Affine matrix{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
  Index volumes_per_shift = 1;
};

/// For resize, affine and undo_drift.
Warp warp_of(const std::string& kind, const InputSpecs& inputs, const Parameters& parameters);

/// The width of the peak that find_drift looks for, in pixels, and what it leaves unwhitened.
constexpr double drift_peak_width = 1.5;
constexpr double drift_noise_floor = 0.01;

}  // namespace lockstep::images
