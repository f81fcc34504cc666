#pragma once

#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

/// The stage on the smallest part of its input that was found to fail in the same way, after about
/// `seconds` of trying; the lab's own trial if there is none.
StageTrial shrink(DiagnosisContext& context, double seconds);

/// For an array past 2^31 elements or bytes, tries the stage just below that.
void probe_index_range(DiagnosisContext& context);

}  // namespace lockstep::diagnose
