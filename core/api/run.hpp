#pragma once

#include "core/api/check.hpp"
#include "core/api/storage.hpp"
#include "core/execute/run_job.hpp"

namespace lockstep::api {

/// The backend that stands for a worker on each GPU of this host.
inline constexpr const char* every_gpu = "cuda:all";

struct RunRequest {
  PlannedPipeline subject;
  std::vector<Path> files;  ///< One for each of the plan's targets, or none to get the arrays.
  /// These backends share the slabs. The default is the GPU, or the CPU if that is missing and
  /// nothing is checked.
  Names backends;
  bool resume = false;
  std::optional<SampleDesign> check;  ///< Parts of each stage's result are checked on the CPU.
  ReportFiles report;
  Storage storage;  ///< This applies to the files.
};

struct RunResult : Result {
  BackendInfo backend;
  std::vector<StageRun> stages;
  std::optional<Report> check;
  std::vector<Array> arrays;  ///< The targets, if there are no files.
};

/// Plans a pipeline for `run`, which alone takes a series of scans.
PlannedPipeline plan_run(const Pipeline& pipeline, const std::vector<Wire>& targets);

/// Of several ranks, only the first gets a result and writes the files.
RunResult run(const Context& context, const RunRequest& request,
              const execute::Communicator& ranks = {});

/// Does the same on workers that are already started, in place of the request's backends.
RunResult run_on_workers(const Context& context, const RunRequest& request,
                         const execute::WorkerPool& pool);

/// The workers that the backends stand for. Ranks on one host take its GPUs in turn.
Names workers_named(const Names& backends, const execute::Communicator& ranks,
                    const WorkerOptions& options);

/// Runs a plan on all of its data, on one backend or on every GPU together, and checks parts.
Report compare_sample(const Context& context, const Plan& plan, const CheckSettings& check,
                      const SampleDesign& sample, const std::string& backend);

/// Says why the CPU took the GPU's place, if there is a reason.
void tell_why_not_cuda(const Context& context, const std::string& reason);

}  // namespace lockstep::api
