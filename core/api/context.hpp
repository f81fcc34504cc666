#pragma once

#include <functional>

#include "core/backend/worker/client.hpp"
#include "core/execute/memory.hpp"
#include "core/execute/observer.hpp"
#include "core/io/outputs.hpp"
#include "core/verify/compare/report.hpp"

namespace lockstep::api {

using io::Path;

struct ProgressEvent {
  std::string stage;  ///< Empty for work that belongs to no stage.
  std::size_t step = 0;
  std::size_t steps = 1;
  std::string what;
  double fraction = 0;  ///< The part of this step that is done.
};

/// What every command is told by its caller. The library itself neither prints nor exits.
struct Context {
  Installation installation;
  double timeout = 60;              ///< Seconds without progress after which a worker has hung.
  std::optional<Index> memory;      ///< Bytes of the host; by default most of what is free.
  std::optional<Index> gpu_memory;  ///< Bytes of each GPU that a run may take; by default most.
  Path scratch;  ///< Where arrays go that exceed that; by default the temporary folder.
  std::stop_token stop;
  std::function<void(const ProgressEvent&)> on_progress;
  /// Takes notices, warnings about files and what stages print, in whole lines.
  std::function<void(const std::string&)> on_print;
  std::function<void(const std::string& stage, const std::string& warning)> on_warning;
  std::function<bool()> by_ctrl_c;  ///< Whether the stop came from that, if the caller knows.

  [[nodiscard]] WorkerOptions worker_options() const { return {installation, timeout, stop}; }
  /// The share of one of that many processes on this host.
  [[nodiscard]] execute::MemoryLimit memory_limit(Index processes = 1) const;
  /// Observers and monitors must not outlive the context, or the plan.
  [[nodiscard]] Observer observer(const Plan& plan) const;
  [[nodiscard]] Monitor monitor(const std::string& what) const;
  void print(const std::string& text) const;
  void warn(const std::string& stage, const Names& warnings) const;
};

/// Points the libraries of the file formats at the installation's data, and returns it.
Installation adopt(Installation installation);

/// A pipeline whose inputs are open, and which is known to fit them.
struct PlannedPipeline {
  Pipeline pipeline;
  Plan plan;
};

/// Reads a pipeline's file, or the shipped pipeline of that name.
Pipeline open_pipeline(const Context& context, const std::string& name,
                       const Overrides& overrides = {});

/// Warns of each stage that the pipeline skips, although the overrides set one of its keys or
/// enable the stage that finds its parameters. The pipeline is the one with those overrides.
void warn_of_idle_settings(const Context& context, const Pipeline& pipeline,
                           const Overrides& overrides);

PlannedPipeline plan_pipeline(const Pipeline& pipeline, const std::vector<Wire>& targets = {});

/// The files that a command's report goes to. An empty path is not written.
struct ReportFiles {
  Path json;
  Path html;
  Path junit;
  std::string title;
};

/// What every command returns: its outcome, for people and for programs.
struct Result {
  ExitStatus status = ExitStatus::done;
  std::string text;
  std::string json;
};

/// A command's files, which appear together once it has succeeded.
class Publication {
 public:
  /// Throws InputError now, before the work, if a report could not be written afterwards, or would
  /// replace one of the `inputs`.
  Publication(ReportFiles files, const std::vector<Path>& inputs);

  /// Writes the JSON, and the pages of any `reports`, and commits all files.
  Result commit(const Context& context, Result result, const Reports& reports = {});
  /// Does the same for a check. `more` follows its text.
  Result commit_check(const Context& context, const Reports& reports, const std::string& more = "");

  io::Outputs outputs;

 private:
  ReportFiles files_;
};

}  // namespace lockstep::api
