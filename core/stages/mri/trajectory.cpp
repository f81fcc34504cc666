#include "core/stages/mri/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/kspace.hpp"
#include "core/base/error.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::mri {
namespace {

constexpr Index grid_unit = 32;
constexpr Index longest_image = Index{1} << 20;

int dimensions_of(const ArraySpec& trajectory) {
  if (trajectory.rank() < 2 || trajectory.extent(-1) < 2 || trajectory.extent(-1) > 3 ||
      is_complex(trajectory.dtype))
    throw InputError(fmt::format(
        "its trajectory must be real, with a last axis of kx, ky and perhaps kz, but it is {}; "
        "arrange_samples takes other forms",
        describe(trajectory)));
  return static_cast<int>(trajectory.extent(-1));
}

Index product_of(std::span<const Axis> axes) {
  Index product = 1;
  for (const Axis& axis : axes) product *= axis.size;
  return product;
}

Frames frames_within(const ArraySpec& images, int dimensions, const std::vector<Axis>& frames,
                     const char* owner) {
  const auto leading = std::span(images.axes).first(images.rank() - dimensions);
  const auto found = std::ranges::search(leading, frames, [](const Axis& a, const Axis& b) {
    return a.name == b.name && a.size == b.size;
  });
  if (found.size() != frames.size()) {
    const ArraySpec own{images.dtype, frames, {}};
    throw InputError(fmt::format("its {} has the frames {}, which images of {} lack", owner,
                                 describe_position(own, own.shape()), describe(images)));
  }
  return {product_of(frames), product_of({found.end(), leading.end()})};
}

Index grid_length(Index size) {
  for (Index unit = grid_unit / 4;; unit *= 2) {
    for (const Index length : {4 * unit, 5 * unit, 6 * unit}) {
      if (length >= 2 * size && length % grid_unit == 0) return length;
    }
  }
}

}  // namespace

Volumes nufft_grid(const Volumes& images) {
  return {1, images.dimensions == 3 ? grid_length(images.depth) : 1, grid_length(images.height),
          grid_length(images.width), images.dimensions};
}

std::vector<Axis> frame_axes(const ArraySpec& trajectory) {
  dimensions_of(trajectory);
  std::vector<Axis> frames;
  // An array with no names of its own has the axes (t, z, y, x).
  for (const std::string name : {"slice", "t"}) {
    if (const Axis& next = trajectory.axes[frames.size()];
        next.name == name && !trajectory.find_axis("z") &&
        std::ssize(frames) + 2 < trajectory.rank())
      frames.push_back(next);
  }
  return frames;
}

std::vector<Axis> sample_axes(const ArraySpec& trajectory) {
  return {trajectory.axes.begin() + std::ssize(frame_axes(trajectory)), trajectory.axes.end() - 1};
}

Sampling sampling_of(const ArraySpec& images, const ArraySpec& trajectory) {
  const int dimensions = dimensions_of(trajectory);
  if (images.rank() < dimensions)
    throw InputError(fmt::format("its trajectory has {} dimensions, but its input is {}",
                                 dimensions, describe(images)));
  Volumes volumes = images::volumes_of(images, dimensions);
  volumes.dimensions = dimensions;
  if (volumes.longest() > longest_image || trajectory.size() / dimensions >= Index{1} << 31)
    throw InputError("it takes images of up to 2^20 pixels a side, and under 2^31 samples");
  return {volumes, frames_within(images, dimensions, frame_axes(trajectory), "trajectory"),
          product_of(sample_axes(trajectory))};
}

ArraySpec images_for(const ArraySpec& trajectory, const Parameters& parameters) {
  ArraySpec images = space_for(trajectory, parameters);
  const std::vector<Axis> frames = frame_axes(trajectory);
  images.axes.insert(images.axes.begin(), frames.begin(), frames.end());
  return images;
}

Sampling own_sampling(const ArraySpec& trajectory, const Parameters& parameters) {
  return sampling_of(images_for(trajectory, parameters), trajectory);
}

Frames toeplitz_frames(const ArraySpec& images, const ArraySpec& kernel, int dimensions) {
  const Volumes grid = nufft_grid(images::volumes_of(images, dimensions));
  Shape wanted{grid.height, grid.width};
  if (dimensions == 3) wanted.insert(wanted.begin(), grid.depth);
  const Shape given = kernel.shape();
  if (is_complex(kernel.dtype) || kernel.rank() < dimensions ||
      !std::ranges::equal(std::span(given).last(dimensions), wanted))
    throw InputError(fmt::format(
        "its toeplitz, {}, is not the toeplitz_kernel for images of {}; give that stage the size "
        "of nufft_adjoint",
        describe(kernel), describe(images)));
  return frames_within(images, dimensions, {kernel.axes.begin(), kernel.axes.end() - dimensions},
                       "toeplitz");
}

Shape parse_size(const std::string& text, int dimensions) {
  Shape size;
  for (const std::string& digits : split(text, 'x'))
    size.push_back(parse_integer(digits).value_or(0));
  if (size.size() == 1) size.resize(dimensions, size[0]);
  if (std::ssize(size) == dimensions && std::ranges::min(size) >= 1 &&
      std::ranges::max(size) <= longest_image)
    return size;
  throw InputError(fmt::format("size must be a length from 1 to {}, or {} as in \"{}\", not '{}'",
                               longest_image, dimensions == 3 ? "z, y and x" : "y and x",
                               dimensions == 3 ? "64x256x256" : "192x256", text));
}

ArraySpec space_for(const ArraySpec& trajectory, const Parameters& parameters) {
  const int dimensions = dimensions_of(trajectory);
  const Numbers& stated = trajectory.attributes[attribute::image_size];
  ArraySpec image{DType::complex64, {}, {}};
  if (parameters.has("size")) {
    image.axes = unnamed_axes(parse_size(parameters.choice("size"), dimensions));
  } else if (std::ssize(stated) == dimensions) {
    image.axes = unnamed_axes(parse_size(fmt::format("{}", fmt::join(stated, "x")), dimensions));
    image.attributes = trajectory.attributes.only(
        {attribute::oversampling, attribute::fully_sampled.name, attribute::readout_field.name});
  } else {
    throw InputError("its trajectory does not say how large the image is; give it a size");
  }
  const Numbers& pixel = trajectory.attributes[attribute::image_pixel];
  for (int axis = 0; axis < dimensions && std::ssize(pixel) == dimensions; ++axis)
    image.axes[axis].spacing = pixel[axis];
  image.attributes.set(attribute::bart_dimensions,
                       trajectory.attributes[attribute::bart_dimensions]);
  return image;
}

void check_weights(const InputSpecs& inputs, const ArraySpec& trajectory) {
  if (!inputs.contains("weights")) return;
  Shape wanted = trajectory.shape();
  wanted.pop_back();
  if (const ArraySpec& weights = inputs.at("weights");
      weights.shape() != wanted || is_complex(weights.dtype))
    throw InputError(
        fmt::format("its weights must be real, one for each sample of its trajectory, {}, but "
                    "they are {}",
                    describe(trajectory), describe(weights)));
}

void refuse_coordinates(Index count) {
  throw InputError(
      fmt::format("its trajectory must be in cycles per pixel, from -0.5 to 0.5, but it has {} "
                  "beyond {:g} or not finite; arrange_samples converts other units",
                  counted(count, "coordinate"), farthest_sample));
}

}  // namespace lockstep::mri
