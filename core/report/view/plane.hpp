#pragma once

#include <functional>
#include <optional>

#include "core/array/piece.hpp"
#include "core/verify/compare/judge.hpp"

// These functions give the values of one plane of an array. Nothing is copied until it is read.
namespace lockstep::view {

/// Which two axes are shown, and the index of each other axis. An axis of -1 is absent, as `down`
/// is for a curve.
struct PlaneCut {
  int down = -1;
  int across = -1;
  Shape at;

  [[nodiscard]] Box box(const ArraySpec& spec) const;
};

/// The default view: the last two axes that are longer than one, or a sinogram for a scan with few
/// rows.
PlaneCut usual_cut(const ArraySpec& spec);

enum class Part { magnitude, phase, real, imaginary };
/// How a difference is shown. `in_envelopes` divides it by the estimated rounding error.
enum class DifferenceMode { with_sign, absolute, in_envelopes };

/// A 2-D image whose values are read on demand.
struct Plane {
  static constexpr Index longest_run = 1024;

  Index height = 0;
  Index width = 0;
  /// A pixel that covers several elements shows the largest in magnitude, not their mean.
  bool peaks = false;

  /// Fills `out` with at most longest_run values of row y, from column x on.
  std::function<void(Index y, Index x, std::span<double> out)> read;

  [[nodiscard]] double at(Index y, Index x) const;
};

/// A plane of an array. `part` matters only for a complex array.
Plane plane_of(const Piece& piece, const PlaneCut& cut, Part part);

/// A plane of the result minus the reference. It is 0 where both have the same NaN or infinity, and
/// infinite where only one has. For complex arrays the magnitude is |a - b|, so a wrong phase
/// shows.
Plane difference_of(const Piece& result, const Piece& reference, const Limit& limit,
                    const PlaneCut& cut, Part part, DifferenceMode gap);

/// The distance in ULPs between two numbers, after rounding both to a type. Returns nothing unless
/// both are finite.
std::optional<double> units_in_last_place(double a, double b, DType dtype);

}  // namespace lockstep::view
