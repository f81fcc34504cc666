#pragma once

#include "core/verify/compare/stage_trial.hpp"
#include "core/verify/compare/values.hpp"

namespace lockstep {

struct CompareOptions {
  std::string backend = "cuda";
  std::string reference = "cpu64";
  bool require_identical = false;
  BackendOpener open;
  Index repeats = usual_repeats;
  Illustrations illustrations;
  bool follow_solvers = false;
  /// Steps that do not fit this are judged in slabs. Without it, every step is judged whole.
  std::optional<execute::MemoryLimit> memory;
  bool all_drift = false;  ///< Drift is measured even where the arrays are large and all agree.
};

/// The workers of one check. Each starts when it is first needed.
class CheckBackends {
 public:
  explicit CheckBackends(const CompareOptions& options);
  CheckBackends(const CheckBackends&) = delete;
  CheckBackends& operator=(const CheckBackends&) = delete;

 private:
  Side tested_;
  Side reference_;
  Side cpu_;

 public:
  Sides sides;
};

using TrialCallback = std::function<void(const StageTrial&)>;

/// The one walk through a plan that compare, record and verify share. It reads the inputs, cuts
/// each step to fit the memory and adds up the verdicts. A subclass is a source of expected values:
/// the reference backend, the step's own first run, or a baseline.
class CheckLoop {
 public:
  virtual ~CheckLoop() = default;

  /// Judges the next step, and adds it to the report.
  StageTrial next();
  /// Judges all further steps.
  const Report& run(const TrialCallback& on_stage);

  [[nodiscard]] bool finished() const { return report_.stages.size() == plan_.steps.size(); }
  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const Sides& sides() const { return backends_.sides; }

 protected:
  /// Steps read the `known` arrays where those have the key. Throws Unavailable if the tested
  /// backend cannot start, and OutOfMemory if some step cannot keep to a strict limit.
  CheckLoop(const Plan& plan, const CompareOptions& options, const Observer& observer,
            Sources known = {});

  /// Hears of an input that has just been read into `values_`.
  virtual void on_input(const std::string& /*key*/, std::size_t /*index*/) {}
  /// Why the step cannot be judged, if it cannot.
  virtual std::optional<StageReport> obstacle_to(const Step& /*step*/) { return std::nullopt; }
  /// The cut to use, given the one that the memory calls for.
  virtual SlabCut choose_cut(const Step& /*step*/, const SlabCut& needed) { return needed; }
  /// Runs and judges one part, and stores in `values_` what later steps are to read.
  virtual StageTrial judge(const Step& step, std::size_t index, const StepPart& part,
                           StageCase work, const Observer& observer) = 0;
  /// Takes the place of `judge` for the slabs after one that crashed or hung.
  virtual void skip(const Step& /*step*/, const StepPart& /*part*/, const StageCase& /*work*/,
                    bool /*reference_failed*/, const Monitor& /*monitor*/) {}
  /// Finishes the step's trial, once all of its parts are judged.
  virtual void conclude(const Step& step, std::size_t index, const SlabCut& cut,
                        StageTrial& trial) = 0;

  static StageReport not_judged(const std::string& reason);

  const Plan& plan_;
  const Observer& observer_;
  CompareOptions options_;
  CheckBackends backends_;
  Values values_;
  Report report_;

 private:
  [[nodiscard]] SlabCut needed_cut(Step step, const InputSpecs& specs,
                                   const Parameters& parameters) const;
  StageTrial judge_in_slabs(const Step& step, std::size_t index, const SlabCut& cut);

  execute::Budget budget_;
};

/// The room that one chain of arrays gets of a check's memory.
std::optional<execute::MemoryLimit> room_for_values(const CompareOptions& options);

}  // namespace lockstep
