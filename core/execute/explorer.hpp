#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "core/execute/cache.hpp"
#include "core/execute/run.hpp"
#include "core/execute/survey.hpp"

namespace lockstep::explore {

/// Gives any part of any stage's output, and computes only what it does not already hold.
class Explorer {
 public:
  Explorer(Surveyor::Opener open_inputs, Index cache_bytes, double timeout);
  Explorer(const Explorer&) = delete;
  Explorer& operator=(const Explorer&) = delete;

  /// An empty name is cuda where that works, and otherwise cpu.
  void use(const std::string& name);

  /// Starts the worker if it is not running.
  const BackendInfo& backend(const Monitor& monitor);

  /// The next stage gets a new worker, which loads plugins afresh.
  void stop_worker();

  /// At least the elements in the box; with no box, all of them.
  Piece get(const Survey& planned, const std::string& key, const std::optional<Box>& box,
            const Observer& observer);

  /// All of it, left in the worker.
  void compute(const Survey& planned, const std::string& key, const Observer& observer);

  /// Empty until a backend has been named or found.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& why_not_cuda() const { return why_not_cuda_; }

  Surveyor survey;

  /// Hears of each run of a stage, with the stage's print and whether it ran on all of its input.
  std::function<void(const StageRun&, std::size_t print, bool whole)> on_stage;

 private:
  class Request;

  void serve(const Survey& planned, const Observer& observer,
             const std::function<void(Request&)>& work);

  /// For a start or a long transfer, which nothing but the worker's end can interrupt.
  void or_kill(const Monitor& monitor, const std::function<void()>& work);

  double timeout_;
  std::string name_;
  std::string why_not_cuda_;
  std::stop_source kill_;
  std::unique_ptr<Backend> backend_;

 public:
  Cache cache;  // After the backend, which its handles must not outlive.
};

}  // namespace lockstep::explore
