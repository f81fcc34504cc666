#include "core/verify/diagnose/context.hpp"

#include <algorithm>

#include <fmt/format.h>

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
                                   const Sides& sides, const Observer& observer)
    : step_(step),
      index_(index),
      trial_(std::move(trial)),
      sides_(sides),
      observer_(observer),
      program_(trial_.work.derive().program),
      has_reference_(!trial_.expected.limits.empty() &&
                     reference_for(*step.declaration, sides) != ReferenceKind::repeats) {
  if (has_reference_) limits_ = trial_.expected.limits;
}

ExperimentRun DiagnosisContext::run(const std::string& what, const Checks& checks, Side& side,
                                    const Tuning& tuning) {
  ExperimentRun outcome;
  try {
    Call call = trial_.work.call_on(side.info().precision);
    call.checks = checks;
    if (call.program) call.program->tuning = tuning;
    outcome.result = side.run(call, trial_.work.inputs, begin(what));
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    outcome.failure = message_of(error);
    outcome.unable = exit_status_of(error) != ExitStatus::diverged;
    return outcome;
  }
  if (has_reference_)
    outcome.worst_output =
        judge_outputs(*step_.declaration, outcome.result.outputs, trial_.expected);
  return outcome;
}

StageTrial DiagnosisContext::try_on(Arrays inputs) const {
  const Observer quiet{observer_.stop, {}, [](std::size_t, const std::string&) {}};
  return try_stage(step_, index_, {step_.declaration, std::move(inputs), trial_.work.parameters},
                   sides_, quiet);
}

Judgement DiagnosisContext::between(const ExperimentRun& a, const ExperimentRun& b) {
  // With no reference, the comparison's limits came from a run that may hold poison.
  if (limits_.empty()) {
    limits_ = expect(trial_.work, {}, a.result.outputs, step_.tolerance, sides_,
                     begin("measuring rounding"))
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
