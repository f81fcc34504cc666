#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::mri {

std::vector<StageDeclaration> stages();
std::vector<StageDeclaration> reconstruction_stages();

/// Slices, then frames, then coils, then two or three axes of space.
struct Layout {
  Index coils = 1;
  Volumes images;  ///< One for each frame of each slice.
  Index slices = 1;
  Index sets = 1;  ///< Of maps.

  [[nodiscard]] Index frames() const { return images.count / slices; }
  [[nodiscard]] Volumes samples() const { return images.times(images.count * coils); }
  [[nodiscard]] Volumes unknowns() const { return images.times(images.count * sets); }
};

/// Of a reconstruction's inputs.
Layout layout_of(const InputSpecs& inputs);

/// What a reconstruction gives: an image for each set of maps.
ArraySpec solution_of(const InputSpecs& inputs);

/// Those of that many sets of maps for that k-space.
std::vector<Axis> axes_of_maps(const ArraySpec& kspace, Index sets);

/// How many sets coil_maps makes.
Index sets_of(const ArraySpec& kspace, const Parameters& parameters);

/// The axes that arrange_kspace takes for those of space.
std::vector<int> space_axes(const ArraySpec& spec, const Parameters& parameters);

StageDeclaration combine_maps();

/// Throws InputError unless it is complex and has an axis "coil".
Layout layout_of(const ArraySpec& kspace);

/// The attributes that hold for an image and its k-space alike: its field of view and its times.
Attributes acquisition_of(const ArraySpec& spec);

/// Without the axis "coil".
ArraySpec image_spec_of(const ArraySpec& kspace);

/// Over the axes after "coil", or else by the parameter `dimensions`.
Volumes space_of(const ArraySpec& spec, const Parameters& parameters);

/// For arrange_kspace: axis i of the result is axis order[i] of the input.
std::vector<int> arranged_order(const ArraySpec& spec, const Parameters& parameters);

/// For undersample: 1 for each line of each frame that is kept.
std::vector<std::uint8_t> kept_lines(const ArraySpec& spec, const Parameters& parameters);

/// Boxes in the middle of k-space, as lengths along z, y and x. One of length n starts at index
/// N / 2 - n / 2.
struct Calibration {
  Volumes block;
  Volumes kernel;
};

/// The most of k-space that coil_maps looks at.
Volumes calibration_limit(const Layout& layout, const Parameters& parameters);

/// `sampled` is 1 for each place within the limit that was measured. Throws InputError if the
/// block is too small.
Calibration find_calibration(const Volumes& limit, const std::vector<std::uint8_t>& sampled,
                             const Parameters& parameters);

constexpr int power_iterations = 30;
constexpr double crop_width = 0.05;
/// The second set starts from the first one's start, with each coil turned this much further.
constexpr double second_start_turn = 2.4;
constexpr int wavelet_levels = 3;
constexpr int inner_iterations = 10;

}  // namespace lockstep::mri
