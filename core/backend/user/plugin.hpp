#pragma once

#include <vector>

#include "core/stage/backend.hpp"

// These functions call users' shared libraries, which only a worker process may do.
namespace lockstep::user {

/// Whether a GPU backend should run the plugin's device version: it has one, and its CPU version
/// was not asked for.
bool runs_on_device(const Program& program);

/// Calls the plugin's function. `memory` holds the address of each of the program's buffers.
void call_plugin(const Call& call, bool on_device, const std::vector<void*>& memory,
                 const Monitor& monitor);

HostResult run_host_plugin(const Call& call, const Arrays& inputs, const Monitor& monitor);

}  // namespace lockstep::user
