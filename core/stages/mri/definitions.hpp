#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::mri {

/// The extents of k-space, whose axes are slices, frames, coils, and then two or three of space.
struct KspaceLayout {
  Index coils = 1;
  Volumes images;  ///< There is one image for each frame of each slice.
  Index slices = 1;
  Index sets = 1;  ///< The number of sets of coil maps.

  [[nodiscard]] Index frames() const { return images.count / slices; }
  [[nodiscard]] Volumes samples() const { return images.times(images.count * coils); }
  [[nodiscard]] Volumes unknowns() const { return images.times(images.count * sets); }
};

/// The input that says where k-space was measured: "kspace" if there is one, or else the first.
template <class Value>
const Value& kspace_of(const std::map<std::string, Value>& inputs) {
  return inputs.at(inputs.contains("kspace") ? "kspace" : "input");
}

/// The layout of a reconstruction's k-space, with the number of sets in its maps.
KspaceLayout layout_of(const InputSpecs& inputs);

/// The spec of a reconstruction's result, which has an image for each set of maps.
ArraySpec solution_of(const InputSpecs& inputs);

/// The axes of `sets` sets of coil maps for that k-space.
std::vector<Axis> axes_of_maps(const ArraySpec& kspace, Index sets);

/// The number of sets of maps that coil_maps makes.
Index sets_of(const ArraySpec& kspace, const Parameters& parameters);

/// The axes of its input that arrange_kspace takes for axes of space.
std::vector<int> space_axes(const ArraySpec& spec, const Parameters& parameters);

/// Throws InputError if the array says that its samples are not on a grid.
void require_grid(const ArraySpec& kspace);

/// The layout of k-space. Throws InputError unless an axis "coil" comes before those of space.
KspaceLayout layout_of(const ArraySpec& kspace);

/// The attributes that hold for an image and its k-space alike: its field of view and its times.
Attributes acquisition_of(const ArraySpec& spec);

/// The spec of the complex images of k-space, which lack the axis "coil".
ArraySpec image_spec_of(const ArraySpec& kspace);

/// The array as a stack of images or volumes: by the parameter `dimensions`, or else over the axes
/// after "coil".
Volumes space_of(const ArraySpec& spec, const Parameters& parameters);

/// The permutation of arrange_kspace: axis i of the result is axis order[i] of the input.
std::vector<int> arranged_order(const ArraySpec& spec, const Parameters& parameters);

/// The sampling mask of undersample: for each frame, 1 for each line that is kept.
std::vector<std::uint8_t> kept_lines(const ArraySpec& spec, const Parameters& parameters);

/// ESPIRiT's calibration block and kernel, as lengths along z, y and x. A box of length n starts at
/// index N / 2 - n / 2.
struct CalibrationRegion {
  Volumes block;
  Volumes kernel;
};

/// The largest box of k-space that coil_maps looks at.
Volumes calibration_limit(const KspaceLayout& layout, const Parameters& parameters);

/// The largest box around k = 0 that has only places for which `sampled` is 1, or one of 1 a side.
Volumes largest_sampled_box(const Volumes& limit, const std::vector<std::uint8_t>& sampled);

/// Finds the largest fully sampled block. `sampled` is 1 for each place within `limit` that was
/// measured. Throws InputError if the block is too small.
CalibrationRegion find_calibration(const Volumes& limit, const std::vector<std::uint8_t>& sampled,
                                   const Parameters& parameters);

constexpr int power_iterations = 30;
constexpr double crop_width = 0.05;
/// The power iteration for the second set of maps starts from the first set's start, with the phase
/// of each coil advanced by this many more radians than the coil before.
constexpr double second_start_turn = 2.4;
constexpr int wavelet_levels = 3;
constexpr int inner_iterations = 10;

}  // namespace lockstep::mri
