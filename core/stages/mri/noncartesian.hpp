#pragma once

#include "core/stages/declarations.hpp"
#include "core/stages/mri/trajectory.hpp"

namespace lockstep::mri {

/// Completes the declaration of a stage that grids.
StageDeclaration gridding(StageDeclaration stage);

Port trajectory_port(const char* name = "trajectory");
Port weights_port();
ParameterDeclaration image_size();

/// The CPU's scratch for a NUFFT, plus `arrays` bytes of whole arrays.
Scratch nufft_scratch(const Sampling& sampling, Index arrays);

/// A random trajectory whose attributes give its image's size.
Array any_trajectory(Draw& draw);

/// The axes of a few coils in each frame of a trajectory, followed by `last`.
ArraySpec coils_for(Draw& draw, const ArraySpec& trajectory, const std::vector<Axis>& last);

/// Random weights for a trajectory.
Array any_weights(Draw& draw, const ArraySpec& trajectory);

}  // namespace lockstep::mri
