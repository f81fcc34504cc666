#pragma once

#include "core/execute/run_in_slabs.hpp"

namespace lockstep::execute {

/// Runs a job in memory if it fits and has one worker, and otherwise in slabs.
/// `on_stage` hears of each stage as soon as it is complete.
JobResult run_job(const JobRequest& request, const WorkerPool& pool, io::Outputs& outputs,
                  const Observer& observer, const std::function<void(const StageRun&)>& on_stage);

}  // namespace lockstep::execute
