#pragma once

#include "core/array/spec.hpp"
#include "core/array/vec.hpp"

// Where an array's elements lie in space. Coordinates are NIfTI's: millimetres towards the right,
// the front and the head.
namespace lockstep {
namespace attribute {

inline constexpr AttributeKey<Numbers> origin{"place.origin"};  ///< The first element's middle.
/// What the coordinates refer to: scanner, aligned, talairach, mni or template.
inline constexpr AttributeKey<std::string> space{"place.space"};
/// Of an image with no third axis in space, in millimetres.
inline constexpr AttributeKey<double> thickness{"place.thickness"};
/// A NIfTI file's second space, its qform's, and the 3 x 4 matrix that leads into it.
inline constexpr AttributeKey<std::string> other_space{"place.other_space"};
inline constexpr AttributeKey<Numbers> to_other_space{"place.to_other_space"};

}  // namespace attribute

/// The way to the next index of an axis is its direction times its spacing, or times 1 if that is
/// unknown. The direction is longer than 1 where slices are sheared, as by a tilted gantry.
std::optional<Vec> direction_of(const ArraySpec& spec, const std::string& axis);
void set_direction(ArraySpec& spec, const std::string& axis, Vec direction);

std::optional<Vec> origin_of(const ArraySpec& spec);
void set_origin(ArraySpec& spec, Vec origin);

/// Gives an axis the millimetres of each index along its direction, of which the first is 0. That
/// is a spacing if they are even. Otherwise they are kept, and the spacing is unknown.
void set_offsets(ArraySpec& spec, int axis, const Numbers& offsets);
/// None if the axis is even.
const Numbers& offsets_of(const ArraySpec& spec, const std::string& axis);
/// Throws InputError, with the remedies, if an axis is uneven. `user` is what needs even ones.
void require_even(const ArraySpec& spec, const std::string& user);

void forget_place(ArraySpec& spec);

/// In words, how two arrays of one shape lie differently in space or time; empty if they do not.
/// What only one of them states is no difference.
std::string misplacement(const ArraySpec& now, const ArraySpec& before);

}  // namespace lockstep
