#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/backend/worker/client.hpp"
#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/diagnose/budget.hpp"
#include "core/verify/diagnose/finding.hpp"

namespace lockstep::diagnose {

/// One line of the diagnosis's log: what was tried, and the result.
struct Experiment {
  std::string what;
  std::string result;
};

/// The result of one run of the stage in an experiment.
struct ExperimentRun {
  std::string failure;  ///< The error message; empty if the stage ran.
  bool unable = false;  ///< The experiment could not be run, so it shows nothing.
  HostResult result;
  std::optional<OutputJudgement>
      worst_output;  ///< The comparison with the reference, if there is one.

  [[nodiscard]] bool ran() const { return failure.empty(); }

  /// Whether the stage ran with no fault, and agrees with the reference if there is one.
  [[nodiscard]] bool right() const;
  [[nodiscard]] std::string text() const;
};

/// A stage that diverged, and the means to run it again in other ways.
class DiagnosisContext {
 public:
  DiagnosisContext(const Step& step, std::size_t index, StageTrial trial, const Sides& sides,
                   const Observer& observer, const Budget& budget, WorkerOptions worker);

  [[nodiscard]] const Step& step() const { return step_; }
  [[nodiscard]] const StageTrial& trial() const { return trial_; }
  [[nodiscard]] const Sides& sides() const { return sides_; }
  [[nodiscard]] const std::optional<Program>& program() const { return program_; }
  [[nodiscard]] const Budget& budget() const { return budget_; }
  /// The options of a worker that ends with the budget.
  [[nodiscard]] const WorkerOptions& worker() const { return worker_; }
  [[nodiscard]] bool has_reference() const { return has_reference_; }

  /// Why the inputs cannot be given other sizes; empty if they can.
  [[nodiscard]] std::string obstacle_to_resizing() const;

  /// Announces an experiment and returns its monitor, which drops what the stage prints.
  [[nodiscard]] Monitor begin(const std::string& what) const {
    return observer_.begin(index_, what, 1, 1).quiet();
  }

  /// A run that has the bits of an `earlier` one is neither fetched nor judged again.
  ExperimentRun run(const std::string& what, const Checks& checks, const Tuning& tuning = {},
                    const ExperimentRun* earlier = nullptr);

  /// An experiment that needs a worker of its own.
  struct Branch {
    std::string what;
    std::string backend;
    std::function<void(DiagnosisContext&)> work;  ///< Its context's tested side is that worker.
  };
  /// Runs them side by side within the budget, and takes over their logs and findings.
  void run_branches(const std::vector<Branch>& branches);

  /// Repeats the whole comparison of this stage on other inputs.
  [[nodiscard]] StageTrial try_on(Arrays inputs) const;

  /// Compares the outputs of two runs, using the stage's limits.
  Judgement between(const ExperimentRun& a, const ExperimentRun& b);

  /// Whether only one of the runs failed, or their results differ by more than rounding.
  bool differ(const ExperimentRun& a, const ExperimentRun& b);

  void log(std::string what, std::string result) {
    experiments.push_back({std::move(what), std::move(result)});
  }

  std::vector<Experiment> experiments;
  Findings findings;

 private:
  const Step& step_;
  std::size_t index_;
  StageTrial trial_;
  Sides sides_;
  const Observer& observer_;
  const Budget& budget_;
  WorkerOptions worker_;
  std::optional<Program> program_;
  bool has_reference_;
  std::vector<Limit> limits_;
};

}  // namespace lockstep::diagnose
