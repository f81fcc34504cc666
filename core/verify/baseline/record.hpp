#pragma once

#include <functional>

#include "core/verify/baseline/baseline.hpp"
#include "core/verify/compare/compare.hpp"

namespace lockstep::baseline {

/// A plan on some or all of its data.
struct Part {
  Plan plan;
  double coverage = 1;
  std::string description;  ///< "row 7:9 of 16"
};

/// Cuts the middle out of the inputs, so that they and all outputs take at most that many bytes.
/// Throws InputError, with the least that is possible.
Part part_within(const Pipeline& pipeline, const Plan& plan, Precision precision, Index bytes);

/// Takes an array, by its key, as soon as it is known.
using Keeper = std::function<void(const std::string& key, const Array&, const Monitor&)>;

/// Runs the plan, and returns all of a baseline but its arrays. Throws StageFailure for a stage
/// that fails, changes memory that is not its own, or disagrees with its own repeats.
Baseline record(const Pipeline& pipeline, const Part& part, const Sides& sides,
                const Observer& observer, const Keeper& keep,
                const std::function<void(const StageTrial&)>& on_stage);

}  // namespace lockstep::baseline
