#pragma once

#include "core/stage/call.hpp"

namespace lockstep::ct {

StageDeclaration align_axis();
ParameterDeclaration tilt_parameter();

/// Where the rotation axis lies on the detector, by the parameters `center` and `tilt`.
struct LeaningAxis {
  explicit LeaningAxis(const Call& call);

  /// In a row of the call's input.
  [[nodiscard]] double column_in(Index row) const;

  double center;
  double center_row;  ///< In the whole scan,
  Index first_row;    ///< where the call's input begins at this one.
  double tilt;        ///< Radians.
  double aspect;      ///< A pixel's height over its width.
};

}  // namespace lockstep::ct
