#pragma once

#include <optional>

#include "core/stage/backend.hpp"

namespace lockstep::gpu {

/// Runs a call on each frame in turn if it asks for that, and otherwise gives nothing.
std::optional<CallResult> run_by_frame(Backend& backend, const Call& call, const Handles& inputs,
                                       const Monitor& monitor);

}  // namespace lockstep::gpu
