#pragma once

#include <string>

#include "core/base/stopwatch.hpp"
#include "core/execute/observer.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

/// Progress and notices on standard error. A terminal gets one line that is redrawn; a log gets a
/// line every few seconds, and none from short work.
class Terminal {
 public:
  explicit Terminal(std::stop_token stop);
  Terminal(const Plan& plan, std::stop_token stop);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { clear(); }

  [[nodiscard]] const Observer& observer() const { return observer_; }

  /// A monitor for work that belongs to no stage.
  [[nodiscard]] Monitor monitor(const std::string& what);

  void warn(const std::string& stage, const Names& warnings);
  void clear();

  /// Passes on each stage's warnings.
  [[nodiscard]] auto warner() {
    return [this](const auto& trial) { warn(trial.report.id, trial.report.warnings); };
  }

 private:
  void show(const std::string& what, double fraction);

  Observer observer_;
  bool redraws_;
  bool drawn_ = false;
  Stopwatch since_shown_;
};

/// Says nothing if there is no reason.
void tell_why_not_cuda(const std::string& reason);

}  // namespace lockstep
