#include "core/api/local/agreement.hpp"

#include <fmt/format.h>

#include "core/verify/diagnose/error_shape.hpp"

namespace lockstep::api {

CheckResult judge_function(const Context& context, const Session& session,
                           const AgreementRequest& request) {
  const Declared stage = declare_function(request.definition);
  const Step step{.name = request.tested,
                  .origin = request.tested,
                  .declaration = stage,
                  .tolerance = request.tolerance,
                  .outputs = request.definition.outputs};
  // The backends only hold the arrays, as both functions run in the caller.
  const auto open = [&](const std::string&) { return session.open({}); };
  Side tested(request.tested, open);
  Side reference(request.reference, open);
  const Plan plan{.steps = {step}};
  StageTrial trial = try_stage(
      step, 0, {stage, request.inputs},
      {.tested = tested, .reference = reference, .cpu = reference, .repeats = request.repeats},
      context.observer(plan));
  illustrate(trial, {.snapshots = true}, {context.stop});
  // A report takes sides of one name, such as two lambdas, for the same.
  const std::string other =
      request.reference == request.tested ? "another " + request.reference : request.reference;
  trial.report.against = other;

  Report report{.backend = {.name = request.tested, .environment = host_environment()},
                .reference = {.name = other, .environment = host_environment()},
                .stages = {trial.report},
                .wording = {.item = "function"}};
  report.backend.environment.insert(request.environment.begin(), request.environment.end());
  lockstep::diagnose::Findings findings;
  if (trial.report.judgement.verdict == Verdict::diverged) find_error_shape(trial, findings);
  for (const auto& [cause, evidence] : findings.all())
    report.notes.push_back(as_sentence(fmt::format("{} ({})", in_words(cause), name_of(cause))) +
                           " " + join(evidence, " "));
  return {Publication({}, {}).commit_check(context, {report}), {report}};
}

}  // namespace lockstep::api
