#include "core/verify/baseline/difference.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/verify/baseline/blame.hpp"
#include "core/verify/baseline/phases.hpp"

namespace lockstep::baseline {
namespace {

StageReport only_in(const Unpacked& baseline, bool good) {
  return {.judgement = {.verdict = good ? Verdict::diverged : Verdict::inconclusive,
                        .basis = "none",
                        .reason = fmt::format("only {} has it", baseline.record.file.string())},
          .mismatch = good ? "missing" : "extra"};
}

std::string description(const ArraySpec& spec) {
  Names facts{describe(spec)};
  for (const Names& row : describe_attributes(spec)) facts.push_back(join(row, " "));
  return join(facts);
}

/// An earlier release kept less of what a file says, so what no stage computes with counts only
/// where both have it, as `judge_pair` has it.
bool are_described_alike(const ArraySpec& a, const ArraySpec& b) {
  const auto used = [](const ArraySpec& spec) {
    return spec.attributes.only({attribute::angles.name, attribute::unit.name,
                                 attribute::geometry.name, attribute::center.name, "beam"});
  };
  return a.axes == b.axes && used(a) == used(b);
}

class Differ {
 public:
  Differ(const Unpacked& good, const Unpacked& bad, const diff::Rules& rules, const Sides& sides)
      : good_(good), bad_(bad), rules_(rules), sides_(sides) {}

  StageReport input(const std::string& key, const Monitor& monitor) {
    StageReport report = arrays(good_.record.inputs.at(key), bad_.record.inputs.at(key), monitor);
    const ArraySpec& before = good_.record.inputs.at(key).spec;
    const ArraySpec& now = bad_.record.inputs.at(key).spec;
    if (report.mismatch.empty() && !are_described_alike(now, before)) {
      report.judgement.verdict = Verdict::diverged;
      report.judgement.reason = fmt::format("it is described as {}, and was as {}",
                                            description(now), description(before));
    }
    if (report.judgement.verdict > Verdict::rounding) changed_.insert(key);
    return report;
  }

  StageReport stage(const Step& before, const Step& now, const Monitor& monitor) {
    const bool inherits = std::ranges::any_of(
        now.needs(), [&](const std::string& key) { return changed_.contains(key); });
    if (inherits) history_ = {};  // A real change is no drift.
    StageReport report;
    for (std::size_t i = 0; i < std::min(before.outputs.size(), now.outputs.size()); ++i) {
      // What may be mere noise speaks for the stage only if nothing else differs.
      const Port::Role role = now.declaration->outputs[i].role;
      const bool minor =
          role == Port::Role::unjudged ||
          (now.declaration->solver && role == Port::Role::auxiliary && report.judgement.worst);
      if (minor && !rules_.require_identical) continue;
      StageReport own = arrays(good_.record.outputs.at(before.outputs[i]),
                               bad_.record.outputs.at(now.outputs[i]), {monitor.stop});
      if (i > 0 && own.nothing_finite) continue;
      if (now.outputs.size() > 1) own.output = now.declaration->outputs[i].name;
      if (i == 0 || own.judgement.verdict > report.judgement.verdict) report = own;
    }
    if (report.judgement.worst && report.mismatch.empty()) {
      arbitrate(report, judged(good_, before, monitor.part(0, 2)),
                judged(bad_, now, monitor.part(1, 2)), changed_settings(before, now), inherits);
    }
    if (is_divergence(report.judgement.verdict) || inherits)
      changed_.insert(now.outputs.begin(), now.outputs.end());
    return report;
  }

 private:
  /// A solver is as right as the worst of its recorded steps.
  [[nodiscard]] std::optional<Judgement> judged(const Unpacked& side, const Step& step,
                                                const Monitor& monitor) const {
    std::optional<Judgement> worst;
    for (const Step& phase :
         step.declaration->solver ? recorded_phases(side, step) : std::vector{step}) {
      for (const StepPart& part :
           side.cut_of(step).parts(side.record.outputs.at(step.outputs.front()).spec)) {
        const std::optional<Judgement> one = judge_recorded(
            side.case_of(phase, part, {monitor.stop}), side.outputs_of(phase, part, {monitor.stop}),
            side.record.backend.precision, sides_, monitor);
        if (one && (!worst || OutputJudgement{*one}.is_worse_than({*worst}))) worst = one;
      }
    }
    return worst;
  }

  StageReport arrays(const Source& before, const Source& now, const Monitor& monitor) {
    const diff::Pair pair{before, now, {}};
    StageReport report = diff::judge_pair(pair, rules_, history_, monitor);
    if (rules_.snapshots && report.coverage > 0)
      report.snapshot = take_snapshot(pair.bad, pair.good, report.judgement, monitor);
    report.counterpart = "the good one";
    return report;
  }

  void arbitrate(StageReport& report, const std::optional<Judgement>& then,
                 const std::optional<Judgement>& now, const Names& changes, bool inherits) const {
    const std::string& reference = sides_.reference.name();
    Blame verdict = blame(then, now, reference);
    if (then && now && !rules_.require_identical && !rules_.tolerance) {
      if (verdict.wrong == Blame::Wrong::neither && changes.empty() && !inherits)
        return excuse(report, *then, *now, reference);
      const bool one_wrong = is_divergence(then->verdict) != is_divergence(now->verdict);
      if (one_wrong) report.judgement.verdict = Verdict::diverged;
    }
    if (!changes.empty())
      verdict.account += fmt::format(" Its settings have changed: {}.", join(changes, "; "));
    if (is_divergence(report.judgement.verdict)) report.blame = verdict;
  }

  const Unpacked& good_;
  const Unpacked& bad_;
  const diff::Rules& rules_;
  const Sides& sides_;
  diff::History history_;
  std::set<std::string> changed_;  ///< Keys at or below a real difference.
};

}  // namespace

Report compare_baselines(const Unpacked& good, const Unpacked& bad, const diff::Rules& rules,
                         const Sides& sides, const Monitor& monitor) {
  Report report{.backend = recorded_side(bad.record),
                .reference = recorded_side(good.record),
                .wording = {"new", "old"},
                .over_time = true,
                .notes = provenance(good.record)};
  std::ranges::copy(provenance(bad.record), std::back_inserter(report.notes));
  const auto add = [&](StageReport stage, const std::string& id,
                       const std::string& kind) -> StageReport& {
    stage.id = id;
    stage.kind = kind;
    stage.coverage *= std::min(good.record.coverage, bad.record.coverage);
    return report.stages.emplace_back(std::move(stage));
  };
  Differ differ(good, bad, rules, sides);
  for (const std::string& key : good.plan.used_sources()) {
    // One that only this run has shows in the settings of the stage that reads it.
    if (bad.record.inputs.contains(key)) add(differ.input(key, {monitor.stop}), key, "input");
  }
  const std::vector<Step>& steps = good.plan.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step* other = find_named(bad.plan.steps, steps[i].name);
    const Monitor part = monitor.part(static_cast<double>(i), static_cast<double>(steps.size()));
    StageReport& stage = add(other ? differ.stage(steps[i], *other, part) : only_in(good, true),
                             steps[i].name, steps[i].declaration->name);
    if (good.record.definitions != bad.record.definitions && other) {
      for (const std::string& correction :
           {good.corrected_since(steps[i]), bad.corrected_since(*other)}) {
        if (!correction.empty()) report.notes.push_back(correction);
      }
    }
    if (const RecordedStage* timed = find_named(good.record.stages, stage.id))
      stage.reference_seconds = timed->seconds;
    if (const RecordedStage* timed = find_named(bad.record.stages, stage.id))
      stage.seconds = timed->seconds;
  }
  for (const Step& step : bad.plan.steps) {
    if (!find_named(steps, step.name)) add(only_in(bad, false), step.name, step.declaration->name);
  }
  return report;
}

}  // namespace lockstep::baseline
