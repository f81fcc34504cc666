#pragma once

#include "core/verify/diagnose/context.hpp"

namespace lockstep::diagnose {

struct Search {
  std::optional<StageTrial> failing;
  bool explained = false;  ///< Only compute-sanitizer shows it, and the context has that finding.
  Names notes;
};

/// Goes on looking for a defect in a user's code that has passed, until the context's budget is
/// spent: in many repeats, at other sizes, and with compute-sanitizer.
Search search_further(DiagnosisContext& context);

}  // namespace lockstep::diagnose
