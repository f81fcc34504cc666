#include "core/verify/baseline/verify.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/verify/baseline/blame.hpp"
#include "core/verify/baseline/phases.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/compare/solver_trial.hpp"
#include "core/verify/diff/arrays.hpp"

namespace lockstep::baseline {
namespace {

/// A first run also loads kernels and plans FFTs, and a busy host delays a CPU stage by
/// milliseconds.
bool much_slower(const StageReport& stage, bool on_gpu) {
  const double before = stage.reference_seconds;
  return stage.repeats > 1 &&
         stage.seconds > std::max(2 * before, before + (on_gpu ? 0.001 : 0.02));
}

CompareOptions by_rounding(CompareOptions options) {
  options.require_identical = false;  // The reference is never asked for the same bits.
  return options;
}

/// Holds each step to what the baseline has of it.
class Verifier final : public CheckLoop {
 public:
  Verifier(const Unpacked& baseline, const Plan& plan, const CompareOptions& options,
           const Observer& observer)
      : CheckLoop(plan, by_rounding(options), observer, baseline.arrays()),
        baseline_(baseline),
        require_identical_(options.require_identical) {
    backends_.sides.recorded = baseline.record.backend.precision;
    report_.reference = recorded_side(baseline.record);
    report_.wording = {"new", "baseline"};
    report_.over_time = true;
    report_.notes = provenance(baseline.record);
  }

 private:
  [[nodiscard]] const Step& recorded_step(const Step& step) const {
    return *find_named(baseline_.plan.steps, step.name);
  }

  /// The recorded slabs give the recorded bits, so they are used unless they are too thick.
  SlabCut choose_cut(const Step& step, const SlabCut& needed) override {
    const SlabCut recorded = baseline_.cut_of(recorded_step(step));
    const bool may_exceed = require_identical_ && options_.memory && !options_.memory->strict;
    if (may_exceed && recorded.axis < 0) return recorded;
    const bool fits =
        needed.axis < 0 || (needed.axis == recorded.axis && needed.thickness >= recorded.thickness);
    return recorded.axis >= 0 && fits && !step.declaration->reference_spec ? recorded : needed;
  }

  StageTrial judge(const Step& step, std::size_t index, const StepPart& part, StageCase work,
                   const Observer& observer) override {
    if (!baseline_.corrected_since(step).empty()) {
      // What was recorded answers another question, so no backend is held to it.
      return blamed_if_wrong(try_stage(step, index, std::move(work), backends_.sides, observer));
    }
    const Step& recorded = recorded_step(step);
    StageTrial trial = replay(step, recorded, index, part, std::move(work), observer);
    if (!step.declaration->solver || trial.report.judgement.verdict == Verdict::identical ||
        !changed_settings(recorded, step).empty() || require_identical_)
      return trial;
    return trial.report.coverage > 0 ? by_phases(std::move(trial), step, index)
                                     : find_failure(std::move(trial), step, index);
  }

  void conclude(const Step& step, std::size_t /*index*/, const SlabCut& cut,
                StageTrial& trial) override {
    StageReport& report = trial.report;

    report.coverage *= baseline_.record.coverage;
    if (!report.compiler.empty())
      report_.backend.environment["compiler of " + step.name] = report.compiler;
    if (obstacle_to(step)) return;
    if (const std::string correction = baseline_.corrected_since(step); !correction.empty()) {
      report_.notes.push_back(fmt::format("{} So {} was judged against {}, on its recorded input.",
                                          correction, step.name, backends_.sides.reference.name()));
      return;
    }
    if (report.judgement.basis == same_bits_basis && cut.axis >= 0 &&
        cut != baseline_.cut_of(recorded_step(step))) {
      report.judgement.verdict = Verdict::inconclusive;
      report.judgement.reason =
          "it agrees to rounding, but ran in other slabs than were recorded, which can change its "
          "bits; give it more --memory";
    }
    const RecordedStage* timed = find_named(baseline_.record.stages, step.name);
    report.reference_seconds = timed ? timed->seconds : not_measured;
    report.slower = !trial.phase && timed && cut == timed->cut &&
                    backends_.sides.tested.runs_kernels() == baseline_.record.on_gpu &&
                    much_slower(report, baseline_.record.on_gpu);
  }

  [[nodiscard]] StageTrial blamed_if_wrong(StageTrial trial) const {
    if (is_divergence(trial.report.judgement.verdict))
      trial.report.blame =
          blame(std::nullopt, trial.report.judgement, backends_.sides.reference.name());
    return trial;
  }

  StageTrial replay(const Step& step, const Step& recorded, std::size_t index, const StepPart& part,
                    StageCase work, const Observer& observer) {
    const ArraySpec now =
        work.slab ? work.slab->output : work.call_on(Precision::float32).outputs[0];
    if (const ArraySpec& then = baseline_.record.outputs.at(recorded.outputs.front()).spec;
        !diff::comparable(now, then))
      return {.report = diff::reshaped(now, then)};
    std::vector<Array> before =
        baseline_.outputs_of(recorded, part, observer.begin(index, "reading the baseline", 0, 0));
    if (step.declaration->solver) {  // It may be allowed another number of iterations.
      const Array history = before.back();
      before.back() =
          array_from(work.derive().outputs.back().as(history.spec().dtype),
                     [&](Index i) { return i < history.size() ? history.at(i) : not_measured; });
    }
    StageTrial trial =
        replay_stage(step, index, std::move(work), before, backends_.sides, observer);
    StageReport& report = trial.report;
    report.counterpart = "the baseline";
    if (report.judgement.verdict == Verdict::diverged)
      arbitrate(trial, step, recorded, part,
                observer.begin(index, "judging the old result", 0.8, 1));
    if (require_identical_ && report.coverage > 0 &&
        report.judgement.verdict != Verdict::identical &&
        !is_divergence(report.judgement.verdict)) {
      const OutputJudgement worst_output = judge_outputs(
          *step.declaration, trial.tested, {before, {before.size(), {.basis = same_bits_basis}}});
      report.judgement = worst_output.judgement;
      report.spec = trial.tested[trial.judged = worst_output.output].spec();
      if (before.size() > 1) report.output = step.declaration->outputs[worst_output.output].name;
    }
    return trial;
  }

  StageTrial steps_today(const StageTrial& whole, const Step& step, std::size_t index) {
    return blamed_if_wrong(try_solver(step, index, whole.work, backends_.sides, observer_));
  }

  /// A solver that ran when it was recorded, and now blows up or crashes, has a bad step.
  StageTrial find_failure(StageTrial whole, const Step& step, std::size_t index) try {
    if (whole.work.inputs.empty() || whole.report.hung) return whole;
    StageTrial today = steps_today(whole, step, index);
    return today.phase ? today : whole;
  } catch (const InputError&) {
    return whole;
  }

  /// A solver's result can hide a defect, or be moved far by rounding, so its steps decide: the
  /// recorded ones, and if the result has moved, all of today's.
  StageTrial by_phases(StageTrial whole, const Step& step, std::size_t index) {
    const std::vector<Step> phases = recorded_phases(baseline_, step);
    if (phases.empty()) return whole;
    OutputJudgement worst{{.verdict = Verdict::rounding}};
    for (const Step& phase : phases) {
      StageTrial trial = replay(phase, phase, index, {},
                                baseline_.case_of(phase, {}, {observer_.stop}), observer_);
      const OutputJudgement worst_output{trial.report.judgement};
      if (is_divergence(worst_output.judgement.verdict) || trial.report.coverage == 0)
        return as_solver(std::move(trial), step, phase);
      if (worst_output.is_worse_than(worst)) worst = worst_output;
    }
    StageReport& report = whole.report;
    report.iterations = iterations_in(whole.expected.outputs.back());
    report.coverage =
        static_cast<double>(phases.size()) / static_cast<double>(report.iterations + 2);
    if (report.judgement.verdict > Verdict::rounding) {
      StageTrial today = steps_today(whole, step, index);
      const Judgement& judgement = today.report.judgement;
      if (judgement.verdict > Verdict::rounding) return today;
      if (report.unsteady || !report.faults.empty()) return whole;
      excuse(report, worst.judgement, judgement, backends_.sides.reference.name());
    } else if (worst.judgement.verdict > Verdict::rounding) {
      excuse(report, worst.judgement, report.judgement, backends_.sides.reference.name());
    }
    return whole;
  }

  std::optional<StageReport> obstacle_to(const Step& step) override {
    const Step* recorded = find_named(baseline_.plan.steps, step.name);
    if (!recorded) return not_judged("it was not recorded");
    for (const std::string& key : step.needs()) {
      if (!baseline_.holds(key))
        return not_judged(fmt::format("its input {} was not recorded", key));
    }
    if (step.outputs.size() != recorded->outputs.size())
      return not_judged(
          fmt::format("it was recorded with {}", counted(std::ssize(recorded->outputs), "output")));
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const ArraySpec& now = plan_.specs.at(step.outputs[i]);
      const ArraySpec& before = baseline_.record.outputs.at(recorded->outputs[i]).spec;
      const bool history = step.declaration->solver && i + 1 == step.outputs.size();
      if (!history && !step.declaration->outputs[i].open_ended && !diff::comparable(now, before))
        return diff::reshaped(now, before);
    }
    return std::nullopt;
  }

  void arbitrate(StageTrial& trial, const Step& step, const Step& recorded, const StepPart& part,
                 const Monitor& monitor) {
    const Sides& sides = backends_.sides;
    const StageDeclaration& stage = *trial.work.stage;
    StageReport& report = trial.report;
    const auto by_reference = [&](std::vector<Array> outputs) -> std::optional<Judgement> {
      if (trial.judged >= trial.answered) return std::nullopt;
      outputs.resize(trial.answered);
      return judge_outputs(stage, outputs, trial.truth).judgement;
    };
    const Names changes = changed_settings(recorded, step);
    std::optional<Judgement> then =
        changes.empty() ? by_reference(trial.expected.outputs) : std::nullopt;
    // The old result answered another question if it had other settings, or more digits of its
    // input.
    if (!changes.empty() || (trial.narrowed && !stage.reference_spec)) {
      then = judge_recorded(baseline_.case_of(recorded, part, monitor), trial.expected.outputs,
                            baseline_.record.backend.precision, sides, monitor);
    }
    const std::string reference =
        stage.reference_spec ? describe_reference(stage, sides) : sides.reference.name();
    if (report.unsteady || !report.faults.empty()) {
      const bool old_wrong = then && is_divergence(then->verdict);
      report.blame = blame(old_wrong ? then : std::nullopt, report.judgement, reference);
      return;
    }
    const std::optional<Judgement> now = by_reference(trial.tested);
    Blame& verdict = report.blame.emplace(blame(then, now, reference));
    if (!changes.empty()) {
      verdict.account += fmt::format(" Its settings have changed: {}.", join(changes, "; "));
    } else if (then && now && verdict.wrong == Blame::Wrong::neither) {
      excuse(report, *then, *now, reference, !part.box);
      trial.excused = true;
    }
  }

  const Unpacked& baseline_;
  bool require_identical_;
};

}  // namespace

Report verify(const Unpacked& baseline, const Plan& plan, const CompareOptions& options,
              const Observer& observer, const TrialCallback& on_stage) {
  return Verifier(baseline, plan, options, observer).run(on_stage);
}

}  // namespace lockstep::baseline
