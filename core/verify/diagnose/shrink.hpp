#pragma once

#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

/// Searches for about `seconds` for the smallest part of the input on which the stage fails in the
/// same way. Returns that trial, or the original one if no smaller input fails.
StageTrial shrink(DiagnosisContext& context, double seconds);

/// If an array exceeds 2^31 elements or bytes, tries the stage on one just below that size.
void probe_index_range(DiagnosisContext& context);

}  // namespace lockstep::diagnose
