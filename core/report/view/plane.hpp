#pragma once

#include <functional>
#include <optional>

#include "core/array/piece.hpp"
#include "core/verify/compare/judge.hpp"

// From arrays to the values of one plane. Nothing is copied until it is read.
namespace lockstep::view {

/// Which axes show, and where the others stand. An axis of -1 is absent, as a curve's `down` is.
struct Cut {
  int down = -1;
  int across = -1;
  Shape at;

  [[nodiscard]] Box box(const ArraySpec& spec) const;
};

/// The last two axes that are longer than one; but sinograms of a scan that has few rows.
Cut usual_cut(const ArraySpec& spec);

enum class Part { magnitude, phase, real, imaginary };
enum class Gap { with_sign, absolute, in_envelopes };

struct Plane {
  static constexpr Index longest_run = 1024;

  Index height = 0;
  Index width = 0;
  bool peaks = false;  ///< Where elements share a pixel, the largest shows and not their mean.

  /// Fills `out`, of at most longest_run values, from (y, x) rightwards.
  std::function<void(Index y, Index x, std::span<double> out)> read;

  [[nodiscard]] double at(Index y, Index x) const;
};

/// A real array has only one part, its value.
Plane plane_of(const Piece& piece, const Cut& cut, Part part);

/// Result minus reference: 0 where both have the same NaN or infinity, and infinite where only one
/// has. The magnitude of a complex difference is that of the difference, so a wrong phase shows.
Plane difference_of(const Piece& result, const Piece& reference, const Limit& limit, const Cut& cut,
                    Part part, Gap gap);

/// How many numbers of a type lie between two, after rounding both to it. Nothing unless finite.
std::optional<double> units_in_last_place(double a, double b, DType dtype);

}  // namespace lockstep::view
