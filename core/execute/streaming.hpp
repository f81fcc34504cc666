#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/execute/pass.hpp"
#include "core/execute/worker_pool.hpp"
#include "core/io/outputs.hpp"

namespace lockstep::io {

/// A job, and where its results go.
struct Order {
  const Plan& plan;
  std::vector<Path> files;  ///< One for each of the plan's targets.
  Extras extras;
  bool resume = false;
  bool strict = false;  ///< A job that may not fit, by the estimate of its scratch, is not tried.
  Inspector inspect;
  std::function<std::unique_ptr<Backend>()> start_cpu;
};

struct Delivery {
  std::vector<StageRun> stages;
  std::vector<ArraySpec> results;
  Names passes;   ///< Each in words, if it ran in slabs.
  Names resumed;  ///< The stages that an earlier run did some or all of.

  /// To be called once the outputs are committed.
  std::function<void()> clear_up = [] {};
};

/// Runs the passes, with the team. Its leader gets the results ready in `outputs`. If it throws,
/// the finished slabs stay beside the files, for an order that resumes.
Delivery run_in_slabs(const Order& order, const std::vector<stream::Pass>& passes,
                      const stream::WorkerPool& pool, const stream::Budget& budget,
                      Outputs& outputs, const Observer& observer);

/// Throws OutOfMemory if a result's format takes all of it at once, and the budget does not.
void require_formats_fit(const Order& order, const stream::Job& job, const stream::Budget& budget);

}  // namespace lockstep::io
