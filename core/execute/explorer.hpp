#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "core/backend/worker/client.hpp"
#include "core/execute/cache.hpp"
#include "core/execute/memory.hpp"
#include "core/execute/partial_plan.hpp"
#include "core/execute/run.hpp"

namespace lockstep::execute {

/// Gives any part of any stage's output, and computes only what it does not already hold.
class Explorer {
 public:
  /// The options' `stop` is not used: each request brings its own.
  Explorer(Planner::Opener open_inputs, Index cache_bytes, WorkerOptions options);
  Explorer(const Explorer&) = delete;
  Explorer& operator=(const Explorer&) = delete;

  /// Chooses the backend. An empty name is cuda where that works, and otherwise cpu.
  void use(const std::string& name);

  /// Starts the worker if it is not running.
  const BackendInfo& backend(const Monitor& monitor);

  /// The next stage gets a new worker, which loads plugins afresh.
  void stop_worker();

  /// Gives at least the elements in the box; with no box, all of them.
  Piece get(const PartialPlan& planned, const std::string& key, const std::optional<Box>& box,
            const Observer& observer);

  /// Gives exactly the box, within a limit. If the work does not fit that, all of the array is
  /// computed in passes, past the cache, and read from scratch.
  Source get_within(const MemoryLimit& limit, const PartialPlan& planned, const std::string& key,
                    const std::optional<Box>& box, const Observer& observer);
  /// Computes all of the array, and leaves it in the worker.
  void compute(const PartialPlan& planned, const std::string& key, const Observer& observer);

  /// Empty until a backend has been named or found.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& why_not_cuda() const { return why_not_cuda_; }

  Planner partial_plan;

  /// Hears of each run of a stage, with the stage's fingerprint and whether it ran on all of its
  /// input.
  std::function<void(const StageRun&, std::size_t print, bool whole)> on_stage;

 private:
  class Request;

  void serve(const PartialPlan& planned, const Observer& observer,
             const std::function<void(Request&)>& work);

  /// Ends the worker if the work is cancelled, as nothing else interrupts a start or a long
  /// transfer.
  void or_kill(const Monitor& monitor, const std::function<void()>& work);

  WorkerOptions options_;
  std::string name_;
  std::string why_not_cuda_;
  std::stop_source kill_;
  std::shared_ptr<Backend> backend_;

 public:
  Cache cache;  // It is declared after the backend, which its handles must not outlive.
};

}  // namespace lockstep::execute
