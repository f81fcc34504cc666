#include "core/verify/compare/check_loop.hpp"

#include <fmt/format.h>

#include "core/execute/schedule.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/compare/slab_verdict.hpp"

namespace lockstep {
namespace {

/// A trial holds the reference's arrays in float64, its nudged runs and its limits beside the run.
constexpr Index trial_copies = 4;

}  // namespace

CheckBackends::CheckBackends(const CompareOptions& options)
    : tested_(options.backend, options.open),
      reference_(options.reference, options.open),
      cpu_("cpu", options.open),
      sides{tested_,
            reference_,
            options.reference == "cpu" || options.reference == "cpu64" ? reference_ : cpu_,
            options.require_identical,
            options.repeats,
            {},
            options.follow_solvers,
            options.illustrations.snapshots} {}

std::optional<execute::MemoryLimit> room_for_values(const CompareOptions& options) {
  std::optional<execute::MemoryLimit> room = options.memory;
  if (room) room->bytes /= 8;
  return room;
}

CheckLoop::CheckLoop(const Plan& plan, const CompareOptions& options, const Observer& observer,
                     Sources known)
    : plan_(plan),
      observer_(observer),
      options_(options),
      backends_(options),
      values_(std::move(known), room_for_values(options)) {
  plan.check_backend(report_.backend = sides().tested.info());
  if (!options.memory) return;
  const execute::Job job(plan, report_.backend.precision);
  // A quarter is left for the two chains of arrays. A checked run copies its inputs on the GPU.
  budget_ = {.host = options.memory->bytes / 4 * 3, .on_host = true, .copies = trial_copies};
  if (const Index device = execute::device_bytes(report_.backend); device > 0)
    budget_.device = device / 2;
  budget_ = less_overhead(budget_, job, false, options.memory->strict);
  for (const Step& step : plan.steps)
    std::ignore = needed_cut(step, job.plan.inputs_of(step), step.parameters);
}

StageReport CheckLoop::not_judged(const std::string& reason) {
  StageReport report;
  report.judgement = {.basis = "none", .reason = reason};
  return report;
}

SlabCut CheckLoop::needed_cut(Step step, const InputSpecs& specs,
                              const Parameters& parameters) const try {
  if (!options_.memory) return {};
  step.parameters = parameters;
  step.references.clear();
  Plan alone{.steps = {step}, .targets = step.outputs};
  for (const auto& [port, key] : step.inputs)
    alone.sources[key].spec = alone.specs[key] = specs.at(port);
  const execute::Job job(alone, report_.backend.precision);
  if (budget_.holds(estimate_memory(job, whole_slab_plan(job)), false)) return {};
  const execute::Pass pass = schedule(job, budget_).back();
  if (!pass.axis) return {.picked = pass.input == execute::Pass::Input::picked};
  return {*pass.axis, pass.thickness};
} catch (OutOfMemory& error) {
  error.locate(step.name);
  if (options_.memory && options_.memory->strict) throw;
  return {};
} catch (const InputError&) {
  return {};  // The trial itself reports it.
}

StageTrial CheckLoop::next() {
  const std::size_t index = report_.stages.size();
  const Step& step = plan_.steps.at(index);
  for (const std::string& key : step.needs()) {
    if (!plan_.sources.contains(key) || values_.arrays.contains(key)) continue;
    values_.load(key, plan_.sources.at(key), observer_.begin(index, "reading " + key, 0, 0));
    on_input(key, index);
  }
  StageTrial trial;
  SlabCut cut;
  if (std::optional<StageReport> obstacle = obstacle_to(step)) {
    trial.report = std::move(*obstacle);
  } else if (cut =
                 choose_cut(step, needed_cut(step, values_.specs(step), values_.parameters(step)));
             cut.axis >= 0) {
    trial = judge_in_slabs(step, index, cut);
  } else {
    const StepPart all{.picked = cut.picked};
    trial = judge(step, index, all,
                  values_.case_of(step, all, observer_.begin(index, "reading", 0, 0)), observer_);
  }
  trial.report.id = step.name;
  trial.report.kind = step.declaration->name;
  conclude(step, index, cut, trial);
  illustrate(trial, options_.illustrations, {observer_.stop});
  values_.forget(plan_, index);
  report_.stages.push_back(trial.report);
  return trial;
}

StageTrial CheckLoop::judge_in_slabs(const Step& step, std::size_t index, const SlabCut& cut) {
  const Parameters parameters = values_.parameters(step);
  const ArraySpec output = whole_slab(*step.declaration, values_.specs(step), parameters).output;
  const std::vector<StepPart> parts = cut.parts(output);
  std::optional<double> largest;
  const auto find_largest = [&] {
    if (largest) return *largest;
    double so_far = 0;
    for (const StepPart& part : parts) {
      const Monitor monitor = observer_.begin(index, "finding its largest value", 0, 0).quiet();
      const StageCase work = values_.case_of(step, part, monitor);
      so_far = std::max(
          so_far,
          largest_magnitude(work.trimmed(run_reference(work, sides(), monitor).outputs.front())));
    }
    return largest.emplace(so_far);
  };
  const bool shown = options_.illustrations.snapshots || options_.illustrations.checksums;
  SlabVerdict verdict(
      step, shown ? std::optional(options_.memory.value_or(execute::MemoryLimit()).scratch)
                  : std::nullopt);
  bool failed = false;
  bool reference_failed = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto on_activity = [&](const Activity& activity) {
      if (!observer_.on_activity) return;
      observer_.on_activity(
          {index, fmt::format("slab {} of {}, {}", i + 1, parts.size(), activity.what),
           (static_cast<double>(i) + activity.fraction) / static_cast<double>(parts.size())});
    };
    const Observer observer{observer_.stop, on_activity, observer_.on_print};
    StageCase work = values_.case_of(step, parts[i], observer.begin(index, "reading", 0, 0));
    work.largest = find_largest;
    if (failed) {
      skip(step, parts[i], work, reference_failed, observer.begin(index, "carrying on"));
      continue;
    }
    const std::optional<Slab> slab = work.slab;
    StageTrial part = judge(step, index, parts[i], std::move(work), observer);
    part.work.slab = slab;
    failed = part.report.judgement.verdict == Verdict::failed;
    reference_failed = part.report.reference_failed;
    verdict.add(std::move(part), parts[i].box.value_or(Box()).at(cut.axis));
  }
  report_.notes.push_back(fmt::format("{} ran in {} along {}.", step.name,
                                      counted(std::ssize(parts), "slab"),
                                      output.axes[cut.axis].name));
  return verdict.conclude(parameters);
}

const Report& CheckLoop::run(const TrialCallback& on_stage) {
  while (!finished()) {
    const StageTrial trial = next();
    if (on_stage) on_stage(trial);
  }
  return report_;
}

}  // namespace lockstep
