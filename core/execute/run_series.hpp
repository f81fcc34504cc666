#pragma once

#include "core/execute/run_job.hpp"

namespace lockstep::execute {

/// The spec of one of a series' results, given that of its first scan.
ArraySpec series_spec(const Series& series, ArraySpec first);

/// Runs a job for each scan of the plan's series, and stacks each result along the axis t. If it
/// throws, the finished volumes stay beside the files, for a request that resumes.
JobResult run_series(const JobRequest& request, const Series& series, const WorkerPool& pool,
                     io::Outputs& outputs, const Observer& observer,
                     const std::function<void(const StageRun&)>& on_stage);

}  // namespace lockstep::execute
