#pragma once

#include "core/array/spec.hpp"
#include "core/array/vec.hpp"

// Where an array's elements lie in space. Coordinates are NIfTI's: millimetres towards the right,
// the front and the head.
namespace lockstep {
namespace attribute {

inline constexpr AttributeKey<Numbers> origin{"place.origin"};  ///< The first element's centre.
/// What the coordinates refer to: scanner, aligned, talairach, mni or template.
inline constexpr AttributeKey<std::string> space{"place.space"};
/// The slice thickness in millimetres, for an image with no third spatial axis.
inline constexpr AttributeKey<double> thickness{"place.thickness"};
/// A NIfTI file's second space, that of its qform, and the 3 x 4 matrix that maps into it.
inline constexpr AttributeKey<std::string> other_space{"place.other_space"};
inline constexpr AttributeKey<Numbers> to_other_space{"place.to_other_space"};

}  // namespace attribute

/// The step to the next index of an axis is its direction times its spacing, or times 1 if the
/// spacing is unknown. The direction is longer than 1 if slices are sheared, as by a tilted gantry.
std::optional<Vec> direction_of(const ArraySpec& spec, const std::string& axis);
void set_direction(ArraySpec& spec, const std::string& axis, Vec direction);

std::optional<Vec> origin_of(const ArraySpec& spec);
void set_origin(ArraySpec& spec, Vec origin);

/// Gives an axis the position of each index along its direction, in millimetres from the first.
/// Evenly spaced offsets become the axis's spacing. Others are kept, and the spacing is unknown.
void set_offsets(ArraySpec& spec, int axis, const Numbers& offsets);
/// The offsets of an unevenly spaced axis. The list is empty for an evenly spaced one.
const Numbers& offsets_of(const ArraySpec& spec, const std::string& axis);
/// Throws InputError, with the remedy, if an axis is unevenly spaced. The message names `user` as
/// what needs even spacing.
void require_even(const ArraySpec& spec, const std::string& user);

/// Removes the origin, directions and offsets, and keeps the spacing.
void forget_place(ArraySpec& spec);

/// Describes how two arrays of one shape differ in position, spacing or time step; empty if they do
/// not. A property that only one of them states does not count as a difference.
std::string misplacement(const ArraySpec& now, const ArraySpec& before);

}  // namespace lockstep
