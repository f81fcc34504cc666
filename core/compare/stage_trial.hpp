#pragma once

#include <string>
#include <vector>

#include "core/compare/limits.hpp"
#include "core/compare/report.hpp"
#include "core/pipeline/observer.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

struct StageTrial {
  StageReport report;
  StageCase work;  ///< What both sides were given.
  std::vector<Array>
      tested;            ///< Of the first run that diverged, or else the first. Empty if it failed.
  Expectation expected;  ///< With no limits if it could not be worked out.
  bool narrowed = false;  ///< The inputs were converted, as one side takes them.
};

/// Runs one step on both sides, from the same bits, and judges each of the tested side's repeats.
/// A backend's failure is a verdict. Throws CodeError.
StageTrial try_stage(const Step& step, std::size_t index, Arrays inputs,
                     const Parameters& parameters, const Sides& sides, const Observer& observer);

}  // namespace lockstep
