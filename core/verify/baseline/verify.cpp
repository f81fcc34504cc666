#include "core/verify/baseline/verify.hpp"

#include <algorithm>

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
    if (const std::string correction = baseline_.corrected_since(step); !correction.empty())
      return by_todays_definition(step, index, correction);
    StageTrial trial = replay(step, *recorded, index);
    if (step.declaration->solver && trial.report.judgement.verdict != Verdict::identical &&
        changed_settings(*recorded, step).empty() && !options_.require_identical)
      trial = trial.report.coverage > 0 ? by_phases(std::move(trial), step, index)
                                        : find_failure(std::move(trial), step, index);
    StageReport& report = trial.report;
    const RecordedStage* timed = find_named(baseline_.record.stages, step.name);
    report.reference_seconds = timed ? timed->seconds : not_measured;
    report.slower = !trial.phase && panel_.sides.tested.runs_kernels() == baseline_.record.on_gpu &&
                    much_slower(report, baseline_.record.on_gpu);
    illustrate(trial, options_.illustrations, {observer_.stop});
    return trial;
  }

  Names notes;

 private:
  /// What was recorded answers another question, so no backend is held to it.
  StageTrial by_todays_definition(const Step& step, std::size_t index,
                                  const std::string& correction) {
    const StageCase work =
        baseline_.case_of(step, observer_.begin(index, "reading the baseline", 0, 0));
    StageTrial trial =
        try_stage(step, index, work.inputs, work.parameters, panel_.sides, observer_);
    const std::string& reference = panel_.sides.reference.name();
    if (is_divergence(trial.report.judgement.verdict))
      trial.report.blame = blame(std::nullopt, trial.report.judgement, reference);
    notes.push_back(fmt::format("{} So {} was judged against {}, on its recorded input.",
                                correction, step.name, reference));
    illustrate(trial, options_.illustrations, {observer_.stop});
    return trial;
  }

  StageTrial replay(const Step& step, const Step& recorded, std::size_t index) {
    const Monitor reading = observer_.begin(index, "reading the baseline", 0, 0);
    std::vector<Array> before = baseline_.outputs_of(recorded, reading);
    StageCase work = baseline_.case_of(step, reading);
    if (const ArraySpec now = work.call_on(Precision::float32).outputs[0];
        !diff::comparable(now, before[0].spec())) {
      StageReport report = diff::reshaped(now, before[0].spec());
      report.id = step.name;
      report.kind = step.declaration->name;
      return {.report = report};
    }
    if (step.declaration->solver) {  // It may be allowed another number of iterations.
      const Array history = before.back();
      before.back() =
          array_from(work.derive().outputs.back().as(history.spec().dtype),
                     [&](Index i) { return i < history.size() ? history.at(i) : not_measured; });
    }
    StageTrial trial = replay_stage(step, index, std::move(work), before, panel_.sides, observer_);
    StageReport& report = trial.report;
    report.counterpart = "the baseline";
    if (report.judgement.verdict == Verdict::diverged) arbitrate(trial, index, step, recorded);
    if (options_.require_identical && report.coverage > 0 &&
        report.judgement.verdict != Verdict::identical &&
        !is_divergence(report.judgement.verdict)) {
      const Ruling ruling =
          judge_outputs(*step.declaration, trial.tested,
                        {before, {before.size(), {.basis = "identical bits required"}}});
      report.judgement = ruling.judgement;
      report.spec = trial.tested[trial.judged = ruling.output].spec();
      if (before.size() > 1) report.output = step.declaration->outputs[ruling.output].name;
    }
    return trial;
  }

  StageTrial steps_today(const StageTrial& whole, const Step& step, std::size_t index) {
    StageTrial today = try_solver(step, index, whole.work, panel_.sides, observer_);
    if (is_divergence(today.report.judgement.verdict))
      today.report.blame =
          blame(std::nullopt, today.report.judgement, panel_.sides.reference.name());
    return today;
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
    Ruling worst{{.verdict = Verdict::rounding}};
    for (const Step& phase : phases) {
      StageTrial trial = replay(phase, phase, index);
      const Ruling ruling{trial.report.judgement};
      if (is_divergence(ruling.judgement.verdict) || trial.report.coverage == 0)
        return as_solver(std::move(trial), step, phase);
      if (ruling.is_worse_than(worst)) worst = ruling;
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
      excuse(report, worst.judgement, judgement, panel_.sides.reference.name());
    } else if (worst.judgement.verdict > Verdict::rounding) {
      excuse(report, worst.judgement, report.judgement, panel_.sides.reference.name());
    }
    return whole;
  }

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
      const bool history = step.declaration->solver && i + 1 == step.outputs.size();
      if (!history && !step.declaration->outputs[i].open_ended && !diff::comparable(now, before))
        return diff::reshaped(now, before);
    }
    return std::nullopt;
  }

  void arbitrate(StageTrial& trial, std::size_t index, const Step& step, const Step& recorded) {
    const Sides& sides = panel_.sides;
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
      const Monitor monitor = observer_.begin(index, "judging the old result", 0.8, 1);
      then = judge_recorded(baseline_.case_of(recorded, monitor), trial.expected.outputs,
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
  std::ranges::copy(verifier.notes, std::back_inserter(report.notes));
  return report;
}

}  // namespace lockstep::baseline
