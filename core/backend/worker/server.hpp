#pragma once

#include <functional>
#include <memory>

#include "core/backend/worker/channel.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

/// Reserves standard input and output for the protocol, and redirects what the process prints to
/// standard error. A worker calls this before anything else, because users' kernels print.
Channel take_standard_streams();

/// A function that returns the built-in stage of a kind, or null.
using StageLookup = const StageDeclaration* (*)(std::string_view kind);

/// Answers requests until the channel closes. If a stage is still busy a second later, no client is
/// left to kill it, so `abandon` is called from another thread and must end the process.
void serve(const Channel& channel, const std::function<std::unique_ptr<Backend>()>& open_backend,
           StageLookup stage_named, const std::function<void()>& abandon);

}  // namespace lockstep
