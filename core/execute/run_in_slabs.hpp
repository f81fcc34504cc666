#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/execute/pass.hpp"
#include "core/execute/worker_pool.hpp"
#include "core/io/outputs.hpp"

namespace lockstep::execute {

using io::Path;

/// A job, and where its results go.
struct JobRequest {
  const Plan& plan;
  std::vector<Path>
      files;  ///< One for each of the plan's targets, or none to leave them in scratch.
  io::Extras extras;
  bool resume = false;

  Inspector inspect;
  std::function<std::unique_ptr<Backend>()> start_cpu;
};

struct JobResult {
  std::vector<StageRun> stages;
  std::vector<Source>
      results;     ///< One for each target. They last until `clear_up` is called or destroyed.
  Names passes;    ///< A description of each pass, if the job ran in slabs.
  Names resumed;   ///< The stages that an earlier run did some or all of.
  Names streamed;  ///< The stages that were streamed, of which a check sees nothing.

  /// For a series, the stages of each scan that was run, by its index.
  std::map<Index, std::vector<StageRun>> volumes;

  /// Removes the scratch. It is to be called once the outputs are committed.
  std::function<void()> clear_up = [] {};
};

/// All that decides the result's bits, but the hardware; a line for each fact.
std::string identity_of(const JobRequest& request, const BackendInfo& backend);

/// Runs the passes, with all ranks. The first rank gets the results ready in `outputs`. If it
/// throws, the finished slabs stay beside the files, for a request that resumes.
JobResult run_in_slabs(const JobRequest& request, const std::vector<Pass>& passes,
                       const WorkerPool& pool, const Budget& budget, io::Outputs& outputs,
                       const Observer& observer);

/// Throws OutOfMemory if a result's format takes all of it at once, and that exceeds the memory.
void require_format_fits(const Path& file, const ArraySpec& spec, Index memory);

}  // namespace lockstep::execute
