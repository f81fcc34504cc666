#pragma once

#include "core/api/local/prepared_step.hpp"

namespace lockstep::api {

/// Whether the pipeline has a kernel or a plugin, which may crash and so runs only in a worker.
bool needs_worker(const Pipeline& pipeline);

/// Runs a plan on `inputs` in this process, and puts its targets where `allocate` says. On a GPU
/// the work may still be queued on return. Its end is returned if any input has an owner.
std::shared_ptr<const Completion> run_here(const Context& context, Session& session,
                                           const Venue& venue, const Plan& plan,
                                           const LentInputs& inputs, const Allocator& allocate);

}  // namespace lockstep::api
