#pragma once

#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/diagnose/finding.hpp"

// What the difference from the reference looks like.
namespace lockstep::diagnose {

/// `marks` is 1 for each element that is off. These return whether they found anything.

/// The result is the reference flipped, transposed, shifted, scaled, offset or cut to integers.
bool find_transformation(const Array& tested, const Array& reference, const Array& marks,
                         Findings& findings);

/// The elements that are off lie in a tail, at the borders, or at a period.
bool find_place(const Array& marks, Findings& findings);

/// Lines start right and are wrong from some element on.
bool find_onset(const Array& marks, Findings& findings);

/// All of those, NaN, and lost precision, in the output that fared worst.
void find_error_shape(const StageTrial& trial, Findings& findings);

}  // namespace lockstep::diagnose
