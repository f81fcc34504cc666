#include "core/verify/diagnose/context.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "core/verify/compare/practice.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep::diagnose {

bool ExperimentRun::right() const {
  return ran() && result.faults.empty() &&
         (!worst_output || !is_divergence(worst_output->judgement.verdict));
}

std::string ExperimentRun::text() const {
  if (!ran()) return (unable ? "not tried: " : "fails: ") + split(failure, '\n').front();
  if (!result.faults.empty()) return "wrong: " + describe(result.faults.front());
  if (!worst_output) return "runs";
  return right() ? "right" : fmt::format("wrong: {} off", worst_output->judgement.elements_off);
}

DiagnosisContext::DiagnosisContext(const Step& step, std::size_t index, StageTrial trial,
                                   const Sides& sides, const Observer& observer,
                                   const Budget& budget, WorkerOptions worker)
    : step_(step),
      index_(index),
      trial_(std::move(trial)),
      sides_(sides),
      observer_(observer),
      budget_(budget),
      worker_(std::move(worker)),
      program_(trial_.work.derive().program),
      has_reference_(!trial_.expected.limits.empty() && trial_.answered > 0) {
  worker_.stop = budget.token();
  if (has_reference_) limits_ = trial_.expected.limits;
}

std::string DiagnosisContext::obstacle_to_resizing() const {
  const StageCase& work = trial_.work;
  if (reference_for(*work.stage, sides_) == ReferenceKind::stored)
    return "the stored reference holds for this input only";
  if (!program_ || program_->launches.empty()) return "";
  InputSpecs larger = specs_of(work.inputs);
  for (auto& [port, spec] : larger) {
    for (Axis& axis : spec.axes) axis.size = 2 * axis.size + 1024;
  }
  try {
    const std::optional<Program> other = work.stage->derive(larger, work.parameters).program;
    return other && other->launches == program_->launches ? "its launch is for this size only" : "";
  } catch (const InputError&) {
    return "";
  }
}

ExperimentRun DiagnosisContext::run(const std::string& what, const Checks& checks,
                                    const Tuning& tuning, const ExperimentRun* earlier) {
  Side& side = sides_.tested;
  ExperimentRun outcome;
  try {
    Call call = trial_.work.call_on(side.info().precision);
    call.checks = checks;
    call.digest = true;
    if (call.program) call.program->tuning = tuning;
    outcome.result =
        side.run(call, trial_.work.inputs, begin(what), earlier ? &earlier->result : nullptr);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    outcome.failure = message_of(error);
    outcome.unable = exit_status_of(error) != ExitStatus::diverged;
    return outcome;
  }
  if (earlier && std::ranges::equal(outcome.result.outputs, earlier->result.outputs, same_bits)) {
    outcome.worst_output = earlier->worst_output;
  } else if (has_reference_) {
    outcome.worst_output =
        judge_outputs(*step_.declaration, outcome.result.outputs, trial_.expected);
  }
  return outcome;
}

void DiagnosisContext::run_branches(const std::vector<Branch>& branches) {
  const Observer quiet{budget_.token(), {}, [](std::size_t, const std::string&) {}};
  const auto follow = [&](const Branch& branch) {
    Side own(branch.backend, [&](const std::string& name) { return start_worker(name, worker_); });
    Side cpu("cpu64", [&](const std::string& name) { return start_worker(name, worker_); });
    DiagnosisContext context(step_, index_, trial_,
                             {own, cpu, cpu, sides_.require_identical, sides_.repeats}, quiet,
                             budget_, worker_);

    context.limits_ = limits_;
    try {
      branch.work(context);
    } catch (const Cancelled&) {
      context.log(branch.what, "not finished within the budget");
    }
    return std::pair(context.experiments, context.findings);
  };
  // Each worker holds the stage's arrays several times over.
  constexpr Index large = Index{1} << 28;
  Index bytes = 0;
  for (const auto& [port, array] : trial_.work.inputs) bytes += array.spec().bytes();
  for (const Array& array : trial_.tested) bytes += array.spec().bytes();
  const Monitor monitor = begin("experiments in new processes");
  std::vector<std::future<std::pair<std::vector<Experiment>, Findings>>> running;
  running.reserve(branches.size());
  for (const Branch& branch : branches)
    running.push_back(std::async(bytes < large ? std::launch::async : std::launch::deferred, follow,
                                 std::cref(branch)));
  for (auto& branch : running) {
    const auto [logged, found] = branch.get();
    experiments.insert(experiments.end(), logged.begin(), logged.end());
    findings.add(found);
  }
  monitor.check();
}

StageTrial DiagnosisContext::try_on(Arrays inputs) const {
  const Observer quiet{observer_.stop, {}, [](std::size_t, const std::string&) {}};
  return try_stage(step_, index_, {step_.declaration, std::move(inputs), trial_.work.parameters},
                   sides_, quiet);
}

Judgement DiagnosisContext::between(const ExperimentRun& a, const ExperimentRun& b) {
  // With no reference, the comparison's limits came from a run that may hold poison.
  if (limits_.empty()) {
    const Monitor monitor = begin("measuring rounding");
    limits_ = allow_for_variation(
                  trial_.work,
                  expect(trial_.work, {}, a.result.outputs, step_.tolerance, sides_, monitor),
                  b.result.outputs, sides_, monitor)
                  .limits;
  }
  return judge_outputs(*step_.declaration, b.result.outputs, {a.result.outputs, limits_}).judgement;
}

bool DiagnosisContext::differ(const ExperimentRun& a, const ExperimentRun& b) {
  if (a.unable || b.unable) return false;
  if (!a.ran() || !b.ran()) return a.ran() != b.ran();
  return !std::ranges::equal(a.result.outputs, b.result.outputs, same_bits) &&
         between(a, b).verdict == Verdict::diverged;
}

}  // namespace lockstep::diagnose
