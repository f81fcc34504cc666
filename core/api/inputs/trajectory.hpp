#pragma once

#include "core/pipeline/plan.hpp"

namespace lockstep::io {

/// Whether the stage is arrange_samples, which reads k-space that is not Cartesian.
bool takes_trajectory(const StageDefinition& stage);

/// For the input `name` of that stage, names the axes of the samples by matching them with their
/// trajectory's. The trajectory and any input "weights" get the order of the stage's result, and
/// the trajectory is converted to cycles per pixel.
void match_trajectory(Sources& sources, const StageDefinition& stage, const std::string& name);

}  // namespace lockstep::io
