#pragma once

#include "core/array/attributes.hpp"

// The attributes that a file of raw MRI data gives its k-space (docs/mri.md).
namespace lockstep::attribute {

/// This is "stated" if the file says where k = 0 lies, so that it is at the index N / 2 already.
inline constexpr AttributeKey<std::string> k_origin{"kspace.origin"};
/// The name of a trajectory whose samples are not on a grid.
inline constexpr AttributeKey<std::string> trajectory{"kspace.trajectory"};
/// What the header of such a scan says along z, y and x: its matrix, its pixel in millimetres, and
/// how many of those were asked for. A 0 stands for what it does not say.
inline constexpr AttributeKey<Numbers> encoded_matrix{"kspace.matrix"};
inline constexpr AttributeKey<Numbers> encoded_pixel{"kspace.pixel"};
inline constexpr AttributeKey<Numbers> prescribed_matrix{"kspace.prescribed"};
/// The size of a trajectory's image, and its pixel in millimetres or 0, in the order of its axes.
inline constexpr AttributeKey<Numbers> image_size{"image.size"};
inline constexpr AttributeKey<Numbers> image_pixel{"image.pixel"};
/// The sides of the box around k = 0 that a trajectory covers without gaps, in the same order.
inline constexpr AttributeKey<Numbers> fully_sampled{"kspace.fully_sampled"};
/// For spokes whose step gives a narrower field of view than the image, the diameters of that field
/// in pixels, in the same order. A Cartesian axis has 0.
inline constexpr AttributeKey<Numbers> readout_field{"kspace.readout_field"};
/// The factors that took a trajectory's stored kx, ky and kz to cycles per pixel.
inline constexpr AttributeKey<Numbers> trajectory_scale{"image.scale"};
/// The entry "oversampling.AXIS" is the encoded field of view over the one that was asked for.
inline constexpr std::string_view oversampling = "oversampling";

}  // namespace lockstep::attribute
