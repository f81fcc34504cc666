#pragma once

#include <vector>

#include "core/stage/backend.hpp"

// Calling users' shared libraries, which only a worker may do.
namespace lockstep::user {

/// Whether the plugin has a version for device memory, and that is the one to run on a GPU.
bool runs_on_device(const Program& program);

/// `memory` has the address of each of the program's buffers.
void call_plugin(const Call& call, bool on_device, const std::vector<void*>& memory,
                 const Monitor& monitor);

HostResult run_host_plugin(const Call& call, const Arrays& inputs, const Monitor& monitor);

}  // namespace lockstep::user
