#include "core/verify/diagnose/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/signature.hpp"
#include "core/verify/diagnose/error_shape.hpp"
#include "core/verify/diagnose/probes.hpp"
#include "core/verify/diagnose/shrink.hpp"

namespace lockstep::diagnose {
namespace {

constexpr double shrinking_seconds = 6;
constexpr double sanitizer_seconds = 10;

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

/// A texture unit's interpolation weights have 8 fractional bits, so each is off by up to 2^-9.
void look_at_textures(DiagnosisContext& context, const Program& program) {
  const Judgement& judgement = context.trial().report.judgement;
  for (const KernelLaunch& launch : program.launches) {
    for (const Argument& argument : launch.arguments) {
      for (const Field& field : argument.fields) {
        if (!field.sampling.interpolated || !(judgement.relative_l2 < 0x1p-7) ||
            judgement.elements_off == 0)
          continue;
        return context.findings.add(
            Cause::texture_interpolation,
            fmt::format("It reads '{}' through linear filtering, whose weights "
                        "have only 8 fractional bits, and the "
                        "error is of that size: {:.1e} of the result.",
                        field.buffer, judgement.relative_l2));
      }
    }
  }
}

void look_at_error(DiagnosisContext& context) {
  const StageTrial& trial = context.trial();
  if (!context.has_reference() || trial.tested.empty()) return;
  context.begin("looking at the error").check();
  find_error_shape(trial, context.findings);
  if (const auto& program = context.program()) look_at_textures(context, *program);
}

bool shows_poison(const Findings& findings) {
  return std::ranges::any_of(std::array{Cause::unwritten_output, Cause::uninitialised_read,
                                        Cause::uninitialised_shared, Cause::out_of_bounds_read},
                             [&](Cause cause) { return findings.has(cause); });
}

void examine(DiagnosisContext& context, const DiagnoseOptions& options, const BackendOpener& open,
             Diagnosis& diagnosis) {
  Findings& findings = context.findings;
  const StageReport& report = context.trial().report;
  read_verdict(context);
  StageTrial smallest = context.trial();
  if (!report.reference_failed) {
    if (!report.hung) probe_index_range(context);
    const auto settled = [&] {
      return findings.has(Cause::index_overflow) || findings.has(Cause::second_call);
    };
    if (!settled()) probe_memory(context);
    // Poison in the result would be mistaken for a pattern in the error.
    if (!settled() && !shows_poison(findings)) look_at_error(context);
    if (!settled()) {
      probe_compilers(context, open);
      const bool sanitize = context.sides().tested.runs_kernels() && !report.hung;
      // A solver's phase is not shrunk, since the arrays of its state must fit each other.
      if ((sanitize || options.for_reproducer) && !context.trial().phase)
        smallest = shrink(context, shrinking_seconds);
      WorkerOptions brief = options.worker;
      brief.timeout = std::min(brief.timeout, sanitizer_seconds);
      const bool no_hazard = sanitize && probe_with_sanitizer(context, smallest.work, brief);
      // What an earlier block left in shared memory varies with the schedule, and so does the
      // grouping of a prefix sum. Neither is a race.
      if (no_hazard) findings.explain_by(Cause::race, Cause::uninitialised_shared);
      if (no_hazard) findings.explain_by(Cause::race, Cause::carry);
      findings.explain_by(Cause::uninitialised_read, Cause::race);
      findings.explain_by(Cause::uninitialised_shared, Cause::race);
    }
  }
  diagnosis.findings = findings;
  diagnosis.experiments = context.experiments;
  diagnosis.failing_case = {context.step(), std::move(smallest), context.has_reference(), 0, {}};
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
  Comparer comparer(plan, options.compare, observer, false);
  StageTrial trial;
  do {
    trial = comparer.next();
    if (on_stage) on_stage(trial);
  } while (!comparer.finished() &&
           (options.stage.empty() ? !is_divergence(trial.report.judgement.verdict)
                                  : trial.report.id != options.stage));
  Diagnosis diagnosis{comparer.report(), is_divergence(trial.report.judgement.verdict),
                      !options.stage.empty()};
  if (!diagnosis.examined) return diagnosis;

  // Experiments on a stage that hangs get a short timeout, so that they do not each wait as long.
  WorkerOptions worker = options.worker;
  if (trial.report.hung) worker.timeout = std::min(worker.timeout, 2.0);
  const BackendOpener open = [&](const std::string& name) { return start_worker(name, worker); };
  const Sides& usual = comparer.sides();
  Side short_timeout(usual.tested.name(), open);
  const Sides sides{trial.report.hung ? short_timeout : usual.tested, usual.reference, usual.cpu,
                    usual.require_identical, usual.repeats};
  const std::size_t index = diagnosis.report.stages.size() - 1;
  const Step step = trial.phase.value_or(plan.steps[index]);
  DiagnosisContext context(step, index, std::move(trial), sides, observer);
  examine(context, options, open, diagnosis);
  if (auto& failing_case = diagnosis.failing_case) {
    failing_case->timeout = worker.timeout;
    if (const auto& program = context.program(); program && options.for_reproducer)
      failing_case->kernels = kernels_of(program->code, sides.tested);
  }
  return diagnosis;
}

}  // namespace lockstep::diagnose
