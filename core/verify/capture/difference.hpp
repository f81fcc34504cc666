#pragma once

#include "core/verify/capture/values.hpp"

namespace lockstep::capture {

struct CaptureDifference {
  Report report;
  /// The steps of the good and the bad run whose values would settle what is inconclusive.
  std::array<StepRanges, 2> wanted;
};

/// Lines up two runs, and judges each step of the bad one by the same step of the good one.
CaptureDifference compare_captures(const Capture& good, const Capture& bad,
                                   const BufferHints& hints, const diff::Rules& rules,
                                   const Monitor& monitor);

struct Comparison;

/// The report on two runs whose steps have been judged.
CaptureDifference report_difference(const Comparison& all);

}  // namespace lockstep::capture
