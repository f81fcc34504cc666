#pragma once

#include <array>
#include <span>

#include "core/stages/ct/geometry.hpp"

namespace lockstep::ct {

/// The coarse slice of a scan that find_beam_hardening measures.
struct HardeningSlice {
  /// `input` may be the whole scan, or only the rows that the stage picks.
  HardeningSlice(const ArraySpec& input, const Parameters& parameters);

  Beam beam;
  Numbers angles;
  Range rows;       ///< The rows of the whole scan that are read.
  Range held_rows;  ///< Where those lie in the input.
  Index bin_width;  ///< The columns in a bin. Any that are left over at the end are not read.
  Index bins;
};

/// The polynomial q + quadratic q^2 + cubic q^3, which holds up to q = limit.
struct Hardening {
  double quadratic = 0;
  double cubic = 0;
  double limit = 0;
};

/// Decides the polynomial. A backend measures `sums`, those of q, q^2 and q^3 over each bin and the
/// slice's rows, in the order (view, bin, power). Throws InputError if they cannot decide it.
Hardening fit_hardening(const HardeningSlice& slice, std::span<const double> sums);

/// Values of q, q^2 and q^3, or of their reconstructions.
using Powers = std::array<double, 3>;

/// Reconstructions of the powers of q / peak, on a square that just holds the object.
struct PowerImages {
  Index side = 0;
  std::vector<Powers> pixels;  ///< NaN lies beyond the circle that is reconstructed.
  double peak = 0;             ///< The greatest mean of q in a bin.
};

PowerImages reconstruct_powers(const HardeningSlice& slice, std::span<const double> sums);

/// Throws the InputError that gives a reason why the polynomial cannot be found, and the remedy.
[[noreturn]] void refuse_hardening(const std::string& reason);

}  // namespace lockstep::ct
