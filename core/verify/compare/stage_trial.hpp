#pragma once

#include <string>
#include <vector>

#include "core/execute/observer.hpp"
#include "core/pipeline/plan.hpp"
#include "core/verify/compare/limits.hpp"
#include "core/verify/compare/report.hpp"

namespace lockstep {

struct StageTrial {
  StageReport report;
  StageCase work;  ///< What both sides were given.
  std::vector<Array>
      tested;             ///< The outputs of the first run that diverged, or else of the first run.
  Expectation expected;   ///< It has no limits if they could not be worked out.
  bool narrowed = false;  ///< The inputs were converted, as one side takes them.
  std::size_t judged = 0;    ///< The output that the report describes.
  std::size_t answered = 0;  ///< How many of the outputs the reference gave.
  Expectation truth;         ///< In a replay whose bits have changed, what the reference expects.
  bool excused = false;      ///< It differs from a recording, and the reference agrees with both.
  Counts counts;
  Index slabs = 0;  ///< How many it was judged in, if it was cut. Its arrays are then mapped files.
  std::string drift_warning;  ///< Why the reference's own chain stopped here, if it did.
  /// The first output of the reference's own chain, if that had other inputs and is in one piece.
  std::optional<Array> unaffected;
  std::optional<Step> phase;  ///< If this is set, the fields above describe that phase of a solver.
  std::vector<Array> carried;  ///< The reference's results for the whole solver, if `phase` is set.
};

/// Runs one step on both sides, from the same bits, and judges each of the tested side's repeats.
/// A backend's failure is a verdict. Throws CodeError.
StageTrial try_stage(const Step& step, std::size_t index, StageCase work, const Sides& sides,
                     const Observer& observer);

/// Like try_stage, but holds the runs to recorded outputs, or with none to the first run.
StageTrial replay_stage(const Step& step, std::size_t index, StageCase work,
                        const std::vector<Array>& recorded, const Sides& sides,
                        const Observer& observer);

/// NaN agrees with NaN and proves nothing, so a trial with no other values is inconclusive.
void require_finite(StageTrial& trial);

/// What a stage's report holds only on request.
struct Illustrations {
  bool snapshots = false;
  bool checksums = false;
};

void illustrate(StageTrial& trial, const Illustrations& wanted, const Monitor& monitor);

}  // namespace lockstep
