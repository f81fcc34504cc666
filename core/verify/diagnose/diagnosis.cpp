#include "core/verify/diagnose/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/signature.hpp"
#include "core/verify/diagnose/probes.hpp"
#include "core/verify/diagnose/search.hpp"
#include "core/verify/diagnose/shrink.hpp"

namespace lockstep::diagnose {
namespace {

constexpr double shrinking_seconds = 6;

/// Adds the findings that the comparison itself already shows.
void read_verdict(DiagnosisContext& context) {
  const StageReport& report = context.trial().report;
  for (const Fault& fault : report.faults) {
    context.findings.add(
        fault.place == Fault::Place::input ? Cause::input_overwritten : Cause::out_of_bounds_write,
        as_sentence(describe(fault)));
  }
  if (report.judgement.verdict != Verdict::failed) return;
  const std::string& reason = report.judgement.reason;
  if (report.reference_failed)
    return context.findings.add(
        Cause::reference, as_sentence(reason) + " To examine it, make it the stage under test.");
  const auto says = [&](const char* text) { return reason.find(text) != std::string::npos; };
  Cause cause = says("killed by signal") || says("exited with") ? Cause::crash : Cause::error;
  if (says("IllegalAddress") || says("MisalignedAddress") || says("Segmentation fault"))
    cause = Cause::illegal_address;
  context.findings.add(report.hung ? Cause::hang : cause, as_sentence(reason));
}

bool shows_poison(const Findings& findings) {
  return std::ranges::any_of(std::array{Cause::unwritten_output, Cause::uninitialised_read,
                                        Cause::uninitialised_shared, Cause::out_of_bounds_read},
                             [&](Cause cause) { return findings.has(cause); });
}

/// Returns the smallest trial that fails in the same way.
StageTrial examine(DiagnosisContext& context, bool for_reproducer) {
  Findings& findings = context.findings;
  const StageReport& report = context.trial().report;
  read_verdict(context);
  if (report.reference_failed) return context.trial();
  if (!report.hung) probe_index_range(context);
  if (findings.has(Cause::index_overflow) || findings.has(Cause::float_index))
    return context.trial();

  const bool steadily_wrong = probe_memory(context);
  // Any change to the code moves a race or a stray access, so one quiet run would be no cure.
  const bool erratic = report.unsteady || findings.has(Cause::race) || shows_poison(findings);
  probe_in_new_processes(context, steadily_wrong, !erratic);
  if (findings.has(Cause::second_call)) return context.trial();
  if (report.unsteady && findings.all().empty()) probe_rare_race(context);

  // Poison in the result would be mistaken for a pattern.
  if (!shows_poison(findings)) look_at_error(context);
  if (!findings.has(Cause::transpose) && !findings.has(Cause::flip) && !findings.has(Cause::shift))
    probe_strides(context);
  for (const Cause sign :
       {Cause::tail, Cause::border, Cause::period, Cause::carry, Cause::nan, Cause::race})
    findings.explain_by(sign, Cause::stride);

  const bool sanitize = context.sides().tested.runs_kernels() && !report.hung;
  // A solver's phase is not shrunk, since the arrays of its state must fit each other.
  StageTrial smallest = (sanitize || for_reproducer) && !context.trial().phase
                            ? shrink(context, shrinking_seconds)
                            : context.trial();
  context.begin("compute-sanitizer").check();
  const bool initcheck = findings.has(Cause::uninitialised_read);
  if (sanitize &&
      read_sanitizer(context, run_sanitizer(context.sides().tested.name(), smallest.work,
                                            context.worker(), initcheck))) {
    // What an earlier block left in shared memory varies with the schedule, and so does the
    // grouping of a prefix sum. Neither is a race.
    findings.explain_by(Cause::race, Cause::uninitialised_shared);
    findings.explain_by(Cause::race, Cause::carry);
  }
  findings.explain_by(Cause::uninitialised_read, Cause::race);
  findings.explain_by(Cause::uninitialised_shared, Cause::race);
  // A race is moved by another compiler, and strikes in any pattern.
  for (const Finding& finding : std::vector(findings.all())) {
    if (findings.has(Cause::race) && finding.cause >= Cause::fast_math)
      findings.withdraw(finding.cause);
  }
  return smallest;
}

/// Searches the stages that passed, in turn. One that shows a defect becomes the last of the
/// report.
Search search_stages(const Plan& plan, const std::map<std::size_t, StageTrial>& passed,
                     const Sides& sides, const DiagnoseOptions& options, const Observer& observer,
                     Diagnosis& diagnosis) {
  for (const auto& [index, trial] : passed) {
    const Budget budget(options.budget / static_cast<double>(passed.size()), observer.stop);
    DiagnosisContext context(plan.steps[index], index, trial, sides, observer, budget,
                             options.worker);
    Search search = search_further(context);
    for (const auto& [what, result] : context.experiments)
      diagnosis.experiments.push_back(
          {passed.size() > 1 ? trial.report.id + ": " + what : what, result});
    std::ranges::copy(search.notes, std::back_inserter(diagnosis.report.notes));
    if (!search.failing) continue;
    diagnosis.report.stages.resize(index);
    diagnosis.report.stages.push_back(search.failing->report);
    diagnosis.findings = context.findings;
    return search;
  }
  return {};
}

std::vector<Signature> kernels_of(const Code& code, Side& side) {
  if (code.form == Code::Form::ptx) return user::ptx_signatures(code.content);
  if (code.form != Code::Form::cubin && code.form != Code::Form::fatbin) return {};
  return side.inspect(code);
}

}  // namespace

ExitStatus Diagnosis::exit_status() const {
  return one_stage ? Report{.stages = {report.stages.back()}}.exit_status() : report.exit_status();
}

Diagnosis diagnose_plan(const Plan& plan, const DiagnoseOptions& options, const Observer& observer,
                        const std::function<void(const StageTrial&)>& on_stage) {
  if (!options.stage.empty() && !find_named(plan.steps, options.stage)) {
    throw InputError("--stage " + options.stage + ": " +
                     unknown_name("stage", options.stage, names_of(plan.steps)));
  }
  Comparer comparer(plan, options.compare, observer, Drift::nowhere);
  StageTrial trial;
  std::map<std::size_t, StageTrial> passed;
  double longest = 0;
  do {
    const Stopwatch stopwatch;
    trial = comparer.next();
    longest = std::max(longest, stopwatch.seconds());
    if (on_stage) on_stage(trial);
    if (trial.work.stage && trial.work.stage->reference_spec &&
        trial.report.judgement.verdict <= Verdict::rounding &&
        (options.stage.empty() || trial.report.id == options.stage))
      passed.emplace(comparer.report().stages.size() - 1, trial);
  } while (!comparer.finished() &&
           (options.stage.empty() ? !is_divergence(trial.report.judgement.verdict)
                                  : trial.report.id != options.stage));

  Diagnosis diagnosis{comparer.report(), is_divergence(trial.report.judgement.verdict),
                      !options.stage.empty()};
  // A stage that hangs, or may at another size, gets a short timeout, so that no run waits as long.
  WorkerOptions worker = options.worker;
  Side short_timeout(options.compare.backend,
                     [&](const std::string& name) { return start_worker(name, worker); });
  const bool hurried = trial.report.hung || !diagnosis.examined;

  if (hurried) worker.timeout = std::min(worker.timeout, diagnosis.examined ? 2 : 2 + 4 * longest);
  const Sides& usual = comparer.sides();
  const Sides sides{hurried ? short_timeout : usual.tested, usual.reference, usual.cpu,
                    usual.require_identical, usual.repeats};
  if (!diagnosis.examined) {
    Search search = search_stages(plan, passed, sides, options, observer, diagnosis);
    diagnosis.examined = search.failing.has_value();
    if (!search.failing || search.explained) return diagnosis;
    trial = std::move(*search.failing);
  }

  const std::size_t index = diagnosis.report.stages.size() - 1;
  const Step step = trial.phase.value_or(plan.steps[index]);
  const Budget budget(options.budget, observer.stop);
  const WorkerOptions& in_branches = trial.report.hung ? worker : options.worker;
  DiagnosisContext context(step, index, std::move(trial), sides, observer, budget, in_branches);
  FailingCase& failing_case = diagnosis.failing_case.emplace(FailingCase{
      step, examine(context, options.for_reproducer), context.has_reference(), worker.timeout, {}});
  diagnosis.findings = context.findings;
  std::ranges::copy(context.experiments, std::back_inserter(diagnosis.experiments));
  if (const auto& program = context.program(); program && options.for_reproducer)
    failing_case.kernels = kernels_of(program->code, sides.tested);
  return diagnosis;
}

}  // namespace lockstep::diagnose
