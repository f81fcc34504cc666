#include "core/baseline/verify.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/baseline/blame.hpp"
#include "core/compare/reference.hpp"
#include "core/diff/arrays.hpp"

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

class Verifier {
 public:
  Verifier(const Unpacked& baseline, const Plan& plan, const CompareOptions& options,
           const Observer& observer)
      : baseline_(baseline),
        plan_(plan),
        options_(options),
        observer_(observer),
        panel_(by_rounding(options)) {
    panel_.sides.recorded = baseline.record.backend.precision;
    plan.check_backend(backend());
  }

  const BackendInfo& backend() { return panel_.sides.tested.info(); }

  StageTrial judge_step(std::size_t index) {
    const Step& step = plan_.steps[index];
    const Step* recorded = find_named(baseline_.plan.steps, step.name);
    if (std::optional<StageReport> obstacle = obstacle_to(step, recorded)) {
      obstacle->id = step.name;
      obstacle->kind = step.declaration->name;
      return {.report = *obstacle};
    }
    const Monitor reading = observer_.begin(index, "reading the baseline", 0, 0);
    const std::vector<Array> before = baseline_.outputs_of(*recorded, reading);
    StageTrial trial = replay_stage(step, index, baseline_.case_of(step, reading), before,
                                    panel_.sides, observer_);
    StageReport& report = trial.report;
    report.counterpart = "the baseline";
    if (report.judgement.verdict == Verdict::diverged) arbitrate(trial, index, *recorded);
    if (options_.require_identical && report.judgement.worst &&
        !is_divergence(report.judgement.verdict)) {
      report.judgement = judge(trial.tested[trial.judged], before[trial.judged],
                               {.basis = "identical bits required"});
    }
    const RecordedStage* timed = find_named(baseline_.record.stages, step.name);
    report.reference_seconds = timed ? timed->seconds : not_measured;
    report.slower = panel_.sides.tested.runs_kernels() == baseline_.record.on_gpu &&
                    much_slower(report, baseline_.record.on_gpu);
    illustrate(trial, options_.illustrations, {observer_.stop});
    return trial;
  }

 private:
  [[nodiscard]] std::optional<StageReport> obstacle_to(const Step& step,
                                                       const Step* recorded) const {
    const auto not_run = [](const std::string& reason) {
      return StageReport{.judgement = {.basis = "none", .reason = reason}};
    };
    if (!recorded) return not_run("it was not recorded");
    for (const std::string& key : step.needs()) {
      if (!baseline_.holds(key)) return not_run(fmt::format("its input {} was not recorded", key));
    }
    if (step.outputs.size() != recorded->outputs.size())
      return not_run(
          fmt::format("it was recorded with {}", counted(std::ssize(recorded->outputs), "output")));
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const ArraySpec& now = plan_.specs.at(step.outputs[i]);
      const ArraySpec& before = baseline_.record.outputs.at(recorded->outputs[i]).spec;
      if (!diff::comparable(now, before)) return diff::reshaped(now, before);
    }
    return std::nullopt;
  }

  void arbitrate(StageTrial& trial, std::size_t index, const Step& recorded) {
    const Sides& sides = panel_.sides;
    const StageDeclaration& stage = *trial.work.stage;
    StageReport& report = trial.report;
    const auto by_reference = [&](std::vector<Array> outputs) -> std::optional<Judgement> {
      if (trial.judged >= trial.answered) return std::nullopt;
      outputs.resize(trial.answered);
      return judge_outputs(stage, outputs, trial.truth).judgement;
    };
    const Names changes = changed_settings(recorded, plan_.steps[index]);
    std::optional<Judgement> then =
        changes.empty() ? by_reference(trial.expected.outputs) : std::nullopt;
    // The old result answered another question if it had other settings, or more digits of its
    // input.
    if (!changes.empty() || (trial.narrowed && !stage.stand_in)) {
      const Monitor monitor = observer_.begin(index, "judging the old result", 0.8, 1);
      then = judge_recorded(baseline_.case_of(recorded, monitor), trial.expected.outputs,
                            baseline_.record.backend.precision, sides, monitor);
    }
    const std::string reference =
        stage.stand_in ? describe_reference(stage, sides) : sides.reference.name();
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
      excuse(report, *then, *now, reference);
    }
  }

  const Unpacked& baseline_;
  const Plan& plan_;
  const CompareOptions& options_;
  const Observer& observer_;
  Panel panel_;
};

}  // namespace

Report verify(const Unpacked& baseline, const Plan& plan, const CompareOptions& options,
              const Observer& observer, const std::function<void(const StageTrial&)>& on_stage) {
  Verifier verifier(baseline, plan, options, observer);
  Report report{.backend = verifier.backend(),
                .reference = recorded_side(baseline.record),
                .wording = {"new", "baseline"},
                .over_time = true,
                .notes = provenance(baseline.record)};
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const StageTrial trial = verifier.judge_step(index);
    on_stage(trial);
    StageReport& stage = report.stages.emplace_back(trial.report);
    stage.coverage *= baseline.record.coverage;
    if (!stage.compiler.empty())
      report.backend.environment["compiler of " + stage.id] = stage.compiler;
  }
  return report;
}

}  // namespace lockstep::baseline
