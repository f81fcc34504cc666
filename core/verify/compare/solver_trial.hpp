#pragma once

#include <functional>
#include <vector>

#include "core/stage/solver.hpp"
#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/compare/step_batch.hpp"

namespace lockstep {

/// One phase of a solver's step in a plan. The state after iteration K has the keys "ID.NAME@K".
Step phase_step(const Step& solver, Phase phase, Index iteration);

/// Gives a phase's outputs, or none to stop there.
using PhaseRunner = std::function<std::vector<Array>(const Step&, StageCase, const SolverDriver&)>;

/// How steps are taken many at a time. Those of a batch that is not accepted are taken again
/// singly.
struct Batching {
  Side& side;
  Monitor monitor;
  std::function<bool(const StepBatch&)> accept;
};

/// Takes a solver through its phases. Returns all of its outputs, unless it was stopped.
std::vector<Array> walk_phases(const Step& solver, const StageCase& whole, const PhaseRunner& run,
                               const Batching& batching);

/// Marks a phase's trial as the one that speaks for its solver.
StageTrial as_solver(StageTrial trial, const Step& solver, const Step& phase);

/// Judges each phase from the state that the tested side really had, up to the first that diverges.
StageTrial try_solver(const Step& step, std::size_t index, StageCase whole, const Sides& sides,
                      const Observer& observer);

}  // namespace lockstep
