#pragma once

#include <vector>

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

// K-space that is not Cartesian. A trajectory's last axis holds kx, ky and perhaps kz, in cycles
// per pixel. Its first axes may be "slice" and "t", and then each of those frames has its own.
namespace lockstep::mri {

/// Which of `count` frames each volume of a stack belongs to: `run` volumes in turn share one.
struct Frames {
  Index count = 1;
  Index run = 1;

  [[nodiscard]] constexpr Index of(Index volume) const { return volume / run % count; }
};

/// The extents of a transform between images and their samples.
struct Sampling {
  Volumes images;
  Frames frames;
  Index samples = 1;  ///< The samples of each image.

  [[nodiscard]] Index values() const { return images.count * samples; }
};

/// The grid of one image's NUFFT: along each axis the least of 1, 3 or 5 times a power of two that
/// is a multiple of 32 and at least twice the image.
Volumes nufft_grid(const Volumes& images);

/// The images at twice their size along each axis.
constexpr Volumes doubled(const Volumes& images) {
  return {images.count, images.depth + images.along_z(images.depth), 2 * images.height,
          2 * images.width, images.dimensions};
}

/// Throws InputError unless the images have the trajectory's frames.
Sampling sampling_of(const ArraySpec& images, const ArraySpec& trajectory);

/// One image for each frame of a trajectory, whose size is as for `space_for`.
ArraySpec images_for(const ArraySpec& trajectory, const Parameters& parameters);

/// The sampling of those images.
Sampling own_sampling(const ArraySpec& trajectory, const Parameters& parameters);

/// The frames of a Toeplitz kernel. Throws InputError unless it is one for those images.
Frames toeplitz_frames(const ArraySpec& images, const ArraySpec& kernel, int dimensions);

/// The trajectory's axes of frames, and those of the samples in one frame.
std::vector<Axis> frame_axes(const ArraySpec& trajectory);
std::vector<Axis> sample_axes(const ArraySpec& trajectory);

/// The complex image that a trajectory is for, by the parameter `size` or else its attributes.
ArraySpec space_for(const ArraySpec& trajectory, const Parameters& parameters);

/// The lengths in a text such as "256" or "64x256x256", one for each of the dimensions.
Shape parse_size(const std::string& text, int dimensions);

/// Throws InputError unless the input "weights", if there is one, fits the trajectory.
void check_weights(const InputSpecs& inputs, const ArraySpec& trajectory);

/// No coordinate may be larger. A turned square reaches 0.71, and any other unit far more.
constexpr double farthest_sample = 1;

/// Throws the InputError for coordinates that are larger, or not finite.
[[noreturn]] void refuse_coordinates(Index count);

/// The CPU holds the grids of several images at once, up to so many cells.
constexpr Index most_grid_cells = Index{1} << 22;

/// A Toeplitz operator's norm is taken as this margin times what so many power iterations find.
constexpr int norm_iterations = 30;
constexpr double norm_margin = 1.1;

}  // namespace lockstep::mri
