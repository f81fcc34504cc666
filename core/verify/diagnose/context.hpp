#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/diagnose/finding.hpp"

namespace lockstep::diagnose {

/// A line of the log: what was tried, and what came of it.
struct Experiment {
  std::string what;
  std::string result;
};

struct Outcome {
  std::string failure;  ///< Empty if the stage ran.
  bool unable = false;  ///< The experiment could not be made, so it shows nothing.
  HostResult result;
  std::optional<Ruling> ruling;  ///< If there is a reference.

  [[nodiscard]] bool ran() const { return failure.empty(); }

  /// Whether nothing is known against it.
  [[nodiscard]] bool right() const;
  [[nodiscard]] std::string text() const;
};

/// A stage that diverged, and the means to run it again in other ways.
class DiagnosisContext {
 public:
  DiagnosisContext(const Step& step, std::size_t index, StageTrial trial, const Sides& sides,
                   const Observer& observer);

  [[nodiscard]] const Step& step() const { return step_; }
  [[nodiscard]] const StageTrial& trial() const { return trial_; }
  [[nodiscard]] const Sides& sides() const { return sides_; }
  [[nodiscard]] const std::optional<Program>& program() const { return program_; }
  [[nodiscard]] bool has_reference() const { return has_reference_; }

  /// Announces an experiment. What the stage prints during it is dropped.
  [[nodiscard]] Monitor begin(const std::string& what) const {
    return observer_.begin(index_, what, 1, 1).quiet();
  }

  Outcome run(const std::string& what, const Checks& checks) {
    return run(what, checks, sides_.tested, {});
  }
  Outcome run(const std::string& what, const Checks& checks, Side& side, const Tuning& tuning);

  /// The whole comparison of this stage, on other inputs.
  [[nodiscard]] StageTrial try_on(Arrays inputs) const;

  /// How far apart two runs are, for the stage's limits.
  Judgement between(const Outcome& a, const Outcome& b);

  /// Whether one failed and not the other, or their results differ by more than rounding.
  bool differ(const Outcome& a, const Outcome& b);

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
  std::optional<Program> program_;
  bool has_reference_;
  std::vector<Limit> limits_;
};

}  // namespace lockstep::diagnose
