#pragma once

#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

/// Searches for about `seconds` for the smallest part of the input on which the stage fails in the
/// same way. Returns that trial, or the original one if no smaller input fails.
StageTrial shrink(DiagnosisContext& context, double seconds);

}  // namespace lockstep::diagnose
