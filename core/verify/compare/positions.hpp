// What computing positions and phases in the working precision does to a result (docs/verdict.md).

#pragma once

#include "core/verify/compare/envelope.hpp"

namespace lockstep {

constexpr const char* coarse_positions =
    "its errors are those of positions or phases that are computed in plain floating point";

/// The RMS error of a weight that has 8 bits.
constexpr double eight_bit_shift = 0x1p-8 / 3.4641016;

/// The longest of an array's last three axes.
Index longest_extent(const ArraySpec& spec);

/// The typical error of a position on an axis of that length, in elements. It stays well below that
/// of 8-bit weights.
double position_error(Index extent, DType judged);

/// The typical error of a transform of that length, relative to its RMS, if each twiddle factor is
/// computed from an angle that was not reduced.
double phase_error(Index extent, DType judged);

/// How steeply an image changes from an element to the next ones.
double slope_at(const Array& array, Index offset);

/// The array with each value moved as if it were interpolated about `shift` elements away along
/// each of its last `axes` axes, with zeros beyond the ends.
Array displaced(const Array& array, int axes, double shift);

/// Whether a wrong scale or offset explains much of the error, as wrong positions never do.
bool is_biased(const Array& tested, const Array& reference);

/// Whether neighbours have nearly the same error, or relative error, as those have that take it
/// from one long sum. It is then one draw, and its RMS says no more than one element does.
bool errors_are_shared(const Array& tested, const Array& reference);

/// Whether the arrays are equal but for a few scattered elements, which mostly have a neighbour's
/// value: as many as take the other pixel if the nearest is found from positions that are `shift`
/// off.
bool took_other_neighbours(const Array& tested, const Array& reference, double shift);

/// Whether two images of whole numbers differ as they would if they were interpolated at positions
/// that are `shift` apart, and then rounded.
bool are_rounded_interpolations(const Array& tested, const Array& reference, double shift);

/// Whether no value has more than the 11 significant bits of half precision and TF32.
bool has_half_precision(const Array& array);

}  // namespace lockstep
