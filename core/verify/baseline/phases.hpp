#pragma once

#include <vector>

#include "core/verify/baseline/baseline.hpp"
#include "core/verify/baseline/record.hpp"

// What a baseline holds of a solver: its state before and after a few of its steps.
namespace lockstep::baseline {

/// Takes an array, by its key, as soon as it is known.
using Keeper = std::function<void(const std::string& key, const Source&, const Monitor&)>;

/// Runs the solver again in steps, and keeps the states around its first, middle and last.
void record_phases(const Step& solver, const StageCase& whole, Index iterations, Side& side,
                   const Monitor& monitor, const Keeper& keep);

/// The specs of the arrays that record_phases keeps at most.
std::vector<ArraySpec> recorded_state(const Step& step, const Plan& plan);

/// The phases that can be replayed, in order; none unless the step is a solver.
std::vector<Step> recorded_phases(const Unpacked& baseline, const Step& step);

}  // namespace lockstep::baseline
