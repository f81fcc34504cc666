#include "core/verify/compare/sampler.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/piece.hpp"
#include "core/base/random.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/compare/slab_verdict.hpp"

namespace lockstep {
namespace {

/// The part of a slab that gives one index of an axis; nothing unless the stage splits that way.
std::optional<Slab> part_at(const StageDeclaration& stage, const StepEvent& event, int axis,
                            Index index) {
  const Slab& slab = event.slab;
  Box wanted = slab.valid;
  wanted[axis] = {index, index + 1};
  Slab part = slab_for(stage, slab.wholes, event.parameters, wanted);
  const bool at_hand = std::ranges::all_of(part.inputs, [&](const auto& input) {
    return contains(slab.inputs.at(input.first), input.second);
  });
  return part.valid == wanted && at_hand ? std::optional(part) : std::nullopt;
}

/// The slab's own axis, or for a whole the first that the stage can be cut along.
std::optional<int> axis_to_sample(const StageDeclaration& stage, const StepEvent& event) {
  const Slab& slab = event.slab;
  const bool whole = slab.valid == whole_box(slab.output);
  for (int axis = 0; axis < slab.output.rank(); ++axis) {
    const Index size = slab.output.extent(axis);
    if (whole ? size > 1 && part_at(stage, event, axis, 0) : slab.valid[axis].size() < size)
      return axis;
  }
  return std::nullopt;
}

/// Lends the run's own worker to a trial: a GPU may admit no second process, or have no room for
/// it.
class Borrowed final : public Backend {
 public:
  explicit Borrowed(Backend& lent) : lent_(lent) {}

  [[nodiscard]] const BackendInfo& info() const override { return lent_.info(); }
  [[nodiscard]] bool is_alive() const override { return lent_.is_alive(); }
  Handle put(const Array& array) override { return lent_.put(array); }
  Array get(const Handle& handle) override { return lent_.get(handle); }
  CallResult run(const Call& call, const Handles& inputs, const Monitor& monitor) override {
    return lent_.run(call, inputs, monitor);
  }

 private:
  Backend& lent_;
};

/// Judges the result that the run goes on with. Where its repeats fared worse, they speak.
void judge_result(StageTrial& trial, std::vector<Array> outputs) {
  const StageDeclaration& stage = *trial.work.stage;
  const OutputJudgement worst_output = judge_outputs(stage, outputs, trial.expected);
  StageReport& report = trial.report;
  ++report.repeats;
  if (stage.reference_spec && worst_output.judgement.verdict <= report.judgement.verdict) return;
  trial.tested = std::move(outputs);
  trial.judged = worst_output.output;
  report.judgement = worst_output.judgement;
  report.spec = trial.tested[worst_output.output].spec();
  report.coverage = 1;
  if (stage.outputs.size() > 1) report.output = stage.outputs[worst_output.output].name;
  report.nothing_finite = false;
  require_finite(trial);
}

}  // namespace

Sampler::Sampler(const Plan& plan, const CompareOptions& options, const SampleDesign& sampling,
                 const BackendInfo& tested)
    : plan_(plan),
      sampling_(sampling),
      illustrations_(options.illustrations),
      backends_(options),
      blank_{tested, backends_.sides.reference.info()} {
  plan.check_backend(blank_.reference, false);
}

StageReport Sampler::judge_part(const StepEvent& event, const Slab& part,
                                const Monitor& monitor) const {
  const Step& step = plan_.steps[event.step];
  const Slab& slab = event.slab;
  Side tested(event.backend.info().name,
              [&](const std::string&) { return std::make_unique<Borrowed>(event.backend); });
  const Sides& usual = backends_.sides;
  const Sides sides{
      tested, usual.reference,      usual.cpu,        usual.require_identical, usual.repeats,
      {},     usual.follow_solvers, usual.keep_limits};
  const auto fetch = [&](const Handle& array, const Box& held, const Box& wanted) {
    return event.backend.get(cut_out(event.backend, array, held, wanted));
  };
  StageTrial trial;
  StageCase& work = trial.work = {step.declaration, {}, part.parameters};
  for (const auto& [port, array] : event.inputs)
    work.inputs[port] = fetch(array, slab.inputs.at(port), part.inputs.at(port));

  if (step.declaration->solver || step.declaration->reference_spec) {
    // A solver's steps, and the limits of a user's code, take runs of their own.
    trial = try_stage(step, 0, work, sides, observer_of(monitor));
  } else {
    if (part.valid != whole_box(part.output)) work.slab = part;
    narrow_inputs(work, sides);
    trial.expected = expect(work, run_reference(work, sides, monitor).outputs, {}, step.tolerance,
                            sides, monitor);
  }
  if (!step.declaration->solver && !trial.expected.limits.empty() && event.backend.is_alive()) {
    const std::vector<Handle>& held = event.outputs;
    std::vector<Array> outputs{fetch(held[0], slab.made, part.valid)};
    for (std::size_t i = 1; part.is_whole() && i < held.size(); ++i)
      outputs.push_back(event.backend.get(held[i]));
    judge_result(trial, std::move(outputs));
  }
  illustrate(trial, {illustrations_.snapshots}, monitor);
  StageReport& report = trial.report;
  report.elements_checked = report.spec.size();
  if (std::string& reason = report.judgement.reason;
      is_divergence(report.judgement.verdict) && tested.name() != blank_.backend.name)
    reason += (reason.empty() ? "it ran on " : "; it ran on ") + tested.name();
  if (part.valid != whole_box(part.output) && !trial.phase) place_in_whole(report, part);
  return report;
}

void Sampler::inspect(const StepEvent& event, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  const Step& step = plan_.steps[event.step];
  const Monitor quiet{monitor.stop, {}, monitor.on_print};
  const std::optional<int> axis = axis_to_sample(*step.declaration, event);
  Findings& found = found_[step.name];
  if (std::exchange(found.axis, axis) != axis) found.seen.clear();
  if (!axis) return merge_part(found.report, judge_part(event, event.slab, quiet));

  const Range range = event.slab.valid[*axis];
  std::set<Index> chosen{range.from, range.to - 1};
  for (Index i = 0; i < sampling_.parts; ++i) {
    const double draw =
        Random(Random(sampling_.seed).bits(static_cast<Index>(event.step))).uniform(i);
    const auto index =
        static_cast<Index>(draw * static_cast<double>(event.slab.output.extent(*axis)));
    if (index >= range.from && index < range.to) chosen.insert(index);
  }
  for (const Index index : chosen) {
    const Slab part = part_at(*step.declaration, event, *axis, index).value_or(event.slab);
    merge_part(found.report, judge_part(event, part, quiet));
    for (Index i = part.valid[*axis].from; i < part.valid[*axis].to; ++i) found.seen.insert(i);
  }
}

void Sampler::note_failure(const StageFailure& failure) {
  Findings failed;
  failed.report.judgement = {Verdict::failed, "none", failure.what()};
  found_[failure.stage()] = failed;
}

Report Sampler::report(const std::vector<StageRun>& stages, const Names& resumed,
                       const Names& streamed) const {
  Report report = blank_;
  report.notes = {fmt::format(
      "Parts were checked: the first and last index of each slab, and {} drawn with the seed {}.",
      sampling_.parts, sampling_.seed)};
  for (const Step& step : plan_.steps) {
    const StageRun* run = nullptr;
    for (const StageRun& stage : stages) run = stage.id == step.name ? &stage : run;
    const auto found = found_.find(step.name);
    StageReport stage;
    stage.judgement = {.basis = "none", .reason = "this run did none of it on this backend"};
    if (found != found_.end()) {
      const auto& [part, seen, axis] = found->second;
      stage = part;
      if (axis) {
        stage.coverage *= static_cast<double>(seen.size()) /
                          static_cast<double>(plan_.specs.at(step.outputs.front()).extent(*axis));
      }
    }
    if (std::ranges::count(resumed, step.name) > 0 && !is_divergence(stage.judgement.verdict)) {
      stage.judgement.verdict = Verdict::inconclusive;
      stage.judgement.reason = "an earlier run did slabs of it, which this one has not checked";
    }
    const bool unseen = std::ranges::count(streamed, step.name) > 0;
    if (unseen)
      stage.judgement.reason = "it was streamed, so it has no part that the reference could redo";
    stage.id = step.name;
    stage.kind = step.declaration->name;
    stage.reference_seconds = not_measured;
    stage.seconds = run ? run->seconds : not_measured;
    if (run) stage.value = run->value();
    if (run) stage.warnings = run->warnings;
    if (step.declaration->solver && !unseen)
      report.notes.push_back(step.name +
                             " is a solver, so its parts were run again by themselves.");
    report.stages.push_back(stage);
  }
  return report;
}

}  // namespace lockstep
