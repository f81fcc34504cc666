#pragma once

#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/diagnose/finding.hpp"

// These functions look for patterns in the difference between a result and its reference.
namespace lockstep::diagnose {

/// `marks` is 1 for each element that is beyond its limit. The first three functions return whether
/// they found anything.

/// Checks whether the result is the reference flipped, transposed, shifted, scaled, offset or
/// truncated to integers.
bool find_transformation(const Array& tested, const Array& reference, const Array& marks,
                         Findings& findings);

/// Checks whether the wrong elements lie in a tail, at the borders, or at a fixed period.
bool find_spatial_pattern(const Array& marks, Findings& findings);

/// Checks whether lines start right, and carry an error along from some element on.
bool find_onset(const Array& tested, const Array& reference, const Array& marks,
                Findings& findings);

/// Runs all of those checks, and looks for NaN and lost precision, in the worst output.
void find_error_shape(const StageTrial& trial, Findings& findings);

}  // namespace lockstep::diagnose
