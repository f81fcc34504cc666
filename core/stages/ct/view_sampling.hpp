#pragma once

#include <array>
#include <numbers>
#include <vector>

#include "core/array/attributes.hpp"
#include "core/array/dtype.hpp"

// The discrete choices that belong to the definitions of the tomography stages. All arithmetic on
// data, weights included, is left to each backend.
namespace lockstep::ct {

/// Views closer than this (radians) look in one direction: float32 degrees are good to 5e-7.
constexpr double same_direction = 1e-5;

/// The widest gap between directions is a missing wedge if it exceeds both of these.
constexpr double wedge_least = 10 * degree;
constexpr double wedge_ratio = 4;  ///< Times the next widest gap.

/// A flat must exceed the dark by this fraction of itself, so that rounding never decides whether a
/// pixel is dead.
constexpr double least_flat_margin = 1e-6;

/// The length of a padded line: the least 2^k, 3 * 2^k or 5 * 2^k that is at least 64 and twice
/// `columns`.
Index padded_length(Index columns);

/// How many of a pixel's brightest frames a robust mean suspects of being zingers.
constexpr int suspect_frames(Index frames) {
  return frames >= 8 ? 2 : static_cast<int>(frames >= 2);
}
/// A suspect has full weight up to this many standard deviations of the other frames, plus this
/// share of their mean.
constexpr double zinger_deviations = 5;
constexpr double zinger_share = 0.03;
/// A single other frame has no measurable deviation, so it is given that of photon noise plus this
/// share of its value.
constexpr double lone_frame_share = 0.05;
/// Where there are two suspects, a pixel is live only if its flat exceeds its dark by this many
/// standard errors of the other flats.
constexpr double lit_errors = 5;

/// Whether all the angles are the same, modulo pi.
bool one_direction(const std::vector<double>& angles);

/// The width of the missing wedge in radians, or 0 if there is none.
double missing_wedge(const std::vector<double>& angles);

/// One of three neighbouring views is a bad frame if the first two differ, in sum of squares, by
/// more than this many times the closer of the other pairs, plus the floor times their own sum of
/// squares.
constexpr double odd_view_ratio = 16;
constexpr double odd_view_floor = 1e-4;

/// The projection in `direction` is estimated linearly from the first two of these views. The third
/// replaces one that is a bad frame; it repeats the second if there is no other.
struct ViewInterpolation {
  double direction;
  std::array<Index, 3> views;
};

struct OpposedViews {
  ViewInterpolation front;
  ViewInterpolation back;  ///< The direction half a turn from the front.
};

/// Up to 16 pairs of opposite directions. Throws InputError if the scan falls well short of half a
/// turn.
std::vector<OpposedViews> opposed_views(const std::vector<double>& angles);

/// Up to 32 rows, spread evenly.
std::vector<Index> sampled_rows(Index rows);

}  // namespace lockstep::ct
