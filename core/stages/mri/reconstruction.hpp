#pragma once

#include <vector>

#include "core/stages/declarations.hpp"

namespace lockstep::mri {

/// Completes a reconstruction from k-space and coil maps.
StageDeclaration reconstructing(StageDeclaration stage);

/// Lets such a reconstruction, which is a solver, take gridded coils with their Toeplitz kernel.
StageDeclaration on_any_trajectory(StageDeclaration stage);

/// The state of FISTA, whose moving parts are all images.
Solver proximal_gradients(double stop_at, std::vector<Port> moving);

StageExample reconstruction_example(Draw& draw, ParameterValues parameters);

/// A random kernel for those images of coils, whose first axis is that of their frames.
Array any_toeplitz_kernel(Draw& draw, const ArraySpec& coils);

/// A reconstruction_example, at times with a Toeplitz kernel.
StageExample solver_example(Draw& draw, ParameterValues parameters);

}  // namespace lockstep::mri
