#pragma once

#include "core/stage/call.hpp"

namespace lockstep::ct {

ParameterDeclaration tilt_parameter();

/// Where the rotation axis lies on the detector, by the parameters `center` and `tilt`.
struct LeaningAxis {
  explicit LeaningAxis(const Call& call);

  /// The axis's column in one row of the call's input.
  [[nodiscard]] double column_in(Index row) const;

  double center;
  double center_row;  ///< The central row, counted in the whole scan.
  Index first_row;    ///< The row of the whole scan at which the call's input begins.
  double tilt;        ///< The tilt in radians.
  double aspect;      ///< A pixel's height over its width.
};

}  // namespace lockstep::ct
