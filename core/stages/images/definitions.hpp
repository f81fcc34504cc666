#pragma once

#include <array>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

/// Throws InputError if the array has more elements than int32 can number.
void require_countable(const ArraySpec& spec);

/// The parameter `dimensions`. Unless it is `automatic`, its default is 2.
ParameterDeclaration dimensions(bool automatic = false);

Port images_port();

/// The array as a stack over its last two or three axes. Throws InputError if those are not axes of
/// space.
Volumes volumes_of(const ArraySpec& spec, int dimensions);

/// The array as a stack by the parameter `dimensions`, or else of volumes if it has an axis z.
Volumes volumes_of(const ArraySpec& spec, const Parameters& parameters);

/// The spec with its last axes at the lengths of `shape`.
ArraySpec resized(ArraySpec spec, const Volumes& shape);

/// The shape rule of a stage whose result at a place depends on all of that image or volume, and on
/// no other.
Derivation derive_by_volume(const ArraySpec& spec, const Volumes& shape);

/// The bin edge that otsu takes in place of Otsu's own `edge` when it has a noise floor.
Index edge_above_noise(const Shape& counts, Index edge, double deviations);

/// The values that to_grey averages. With the array seen as (outer, length, inner), they are the
/// `count` from `first` on along the middle axis.
struct GreyMix {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;
  Index first = 0;
  Index count = 1;
};

GreyMix grey_mix(const ArraySpec& spec, const Parameters& parameters);

/// The grid of remove_background's cells in each image, and the background at their middles.
/// `least` is each cell's least finite value, or infinity.
Volumes background_cells(const ArraySpec& spec, const Parameters& parameters);
Numbers background_levels(Numbers least, Index height, Index width);

/// The size of a voxel along x, y and z, divided by its size along x.
std::array<double, 3> relative_spacing(const ArraySpec& spec, int dimensions);

/// How many finite values are not whole, and how many of those lie between -1 and 1.
struct Fractions {
  Index all = 0;
  Index small = 0;
};

/// The step and the offset that find_scaling gives.
std::pair<double, double> scaling_for(double least, double most, Fractions fractions,
                                      const Parameters& parameters);

/// The parameter `sigma_z`, or else the length of `sigma` counted in slices.
double sigma_along_z(const ArraySpec& spec, const Parameters& parameters);
ParameterDeclaration sigma_z();

/// Index i along an axis of the output holds index first + step * i of the input.
struct AxisMap {
  Index first = 0;
  Index step = 1;
};

/// The map of each axis of the input, as each of these stages moves it.
std::vector<AxisMap> crop_maps(const ArraySpec& spec, const Parameters& parameters);
std::vector<AxisMap> pad_maps(const ArraySpec& spec, const Parameters& parameters);
std::vector<AxisMap> flip_maps(const ArraySpec& spec, const Parameters& parameters);

/// An affine map: the input's z, y and x, each as weights of the output's z, y, x and 1.
using Affine = std::array<std::array<double, 4>, 3>;

struct Warp {
  Volumes from;
  Volumes to;
  Affine matrix{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
  Index volumes_per_shift = 1;
};

/// The transform that each of these stages resamples by. undo_drift adds each frame's shift to it.
Warp resize_warp(const InputSpecs& inputs, const Parameters& parameters);
Warp affine_warp(const InputSpecs& inputs, const Parameters& parameters);
Warp undo_drift_warp(const InputSpecs& inputs, const Parameters& parameters);

/// find_drift blurs the correlation by this many pixels. It leaves unwhitened the frequencies that
/// are weaker than the floor times the mean.
constexpr double drift_peak_width = 1.5;
constexpr double drift_noise_floor = 0.01;

}  // namespace lockstep::images
