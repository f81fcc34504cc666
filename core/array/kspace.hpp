#pragma once

#include "core/array/attributes.hpp"

// The attributes that a file of raw MRI data gives its k-space (docs/mri.md).
namespace lockstep::attribute {

/// This is "stated" if the file says where k = 0 lies, so that it is at the index N / 2 already.
inline constexpr AttributeKey<std::string> k_origin{"kspace.origin"};
/// The name of a trajectory whose samples are not on a grid.
inline constexpr AttributeKey<std::string> trajectory{"kspace.trajectory"};
/// The entry "oversampling.AXIS" is the encoded field of view over the one that was asked for.
inline constexpr std::string_view oversampling = "oversampling";

}  // namespace lockstep::attribute
