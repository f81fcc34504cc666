#pragma once

#include "core/stage/backend.hpp"
#include "gpu/backend/user/library.hpp"

namespace lockstep::gpu {

/// Runs a user's kernels, or a plugin's device version.
CallResult run_program(const Call& call, const Program& program, const Handles& inputs,
                       Libraries& libraries, const Monitor& monitor);

}  // namespace lockstep::gpu
