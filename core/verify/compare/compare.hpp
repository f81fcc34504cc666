#pragma once

#include <functional>
#include <string>

#include "core/verify/compare/stage_trial.hpp"

namespace lockstep {

constexpr Index usual_repeats = 3;

struct CompareOptions {
  std::string backend = "cuda";
  std::string reference = "cpu64";
  bool require_identical = false;
  BackendOpener open;
  Index repeats = usual_repeats;
  Illustrations illustrations;
  bool follow_solvers = false;
};

/// The workers of one check. Each starts when it is first needed.
class Panel {
 public:
  explicit Panel(const CompareOptions& options);
  Panel(const Panel&) = delete;
  Panel& operator=(const Panel&) = delete;

 private:
  Side tested_;
  Side reference_;
  Side cpu_;

 public:
  Sides sides;
};

/// The values that one side's run of the pipeline has reached, by key.
struct Chain {
  Arrays values;

  /// The first key that the step needs and an earlier failure left without a value.
  [[nodiscard]] std::optional<std::string> missing(const Step& step) const;
  [[nodiscard]] Arrays inputs(const Step& step) const;
  [[nodiscard]] Parameters parameters(const Step& step) const;
  void store(const Step& step, const std::vector<Array>& outputs);
};

/// Runs a plan's steps on both backends, each from the input that the tested backend really had.
class Comparer {
 public:
  /// Throws Unavailable if either cannot start: a check never passes with its backend unused.
  Comparer(const Plan& plan, const CompareOptions& options, const Observer& observer);

  /// Judges the next step, and adds it to the report.
  StageTrial next(bool measure_drift);

  [[nodiscard]] bool finished() const { return report_.stages.size() == plan_.steps.size(); }
  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const Sides& sides() const { return panel_.sides; }

 private:
  StageTrial judge_step(std::size_t index);
  void follow_reference(std::size_t index, StageTrial& trial);

  const Plan& plan_;
  const Observer& observer_;
  Panel panel_;
  Illustrations illustrations_;
  Chain tested_;
  Chain reference_;
  Report report_;
};

/// Makes a check on each backend in turn. One that is unavailable gets a report in which nothing is
/// judged; if all are, this throws Unavailable.
Reports for_each_backend(const Names& backends,
                         const std::function<Report(const std::string&)>& check);

Report compare_plan(const Plan& plan, const CompareOptions& options, const Observer& observer = {},
                    const std::function<void(const StageTrial&)>& on_stage = {});

}  // namespace lockstep
