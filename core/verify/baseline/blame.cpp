#include "core/verify/baseline/blame.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/verify/compare/practice.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep::baseline {
namespace {

std::map<std::string, std::string> settings_of(const Step& step, bool with_reference) {
  std::map<std::string, std::string> settings = step.inputs;
  for (const auto& [name, value] : step.parameters.values) settings[name] = to_text(value);
  for (const auto& [name, key] : step.references) settings[name] = "@" + key;
  if (!step.declaration->reference_spec) settings["kind"] = step.declaration->name;
  if (const auto& reference_spec = step.declaration->reference_spec;
      reference_spec && with_reference) {
    settings["reference"] = reference_spec->stage->name;
    for (const auto& [name, value] :
         reference_spec->stage->with_defaults(reference_spec->parameters).values)
      settings["reference." + name] = to_text(value);
    for (const auto* wires : {&reference_spec->inputs, &reference_spec->follows}) {
      for (const auto& [name, source] : *wires) settings["reference." + name] = source;
    }
  }
  return settings;
}

bool names_a_built_in(const Step& step) {
  const std::optional<ReferenceSpec>& reference_spec = step.declaration->reference_spec;
  return reference_spec && reference_spec->stage && !reference_spec->stage->reference_spec;
}

}  // namespace

std::optional<Judgement> judge_recorded(StageCase work, const std::vector<Array>& outputs,
                                        Precision recorded, const Sides& sides,
                                        const Monitor& monitor) {
  const std::optional<StageCase> built_in = built_in_case(work);
  if (!built_in || built_in->stage->outputs.size() < outputs.size() ||
      (work.stage->reference_spec && sides.reference.runs_kernels()))
    return std::nullopt;
  const Sides as_recorded{sides.reference, sides.reference, sides.cpu, false, 1, recorded};
  narrow_inputs(work, as_recorded);
  const Expectation expected =
      expect(work, run_reference(work, as_recorded, monitor.part(0, 3)).outputs, {}, std::nullopt,
             as_recorded, monitor.part(0.5, 1.5));
  Judgement judgement = judge_outputs(*work.stage, outputs, expected).judgement;
  if (judgement.verdict != Verdict::diverged) return judgement;
  return judge_outputs(
             *work.stage, outputs,
             allow_for_practice(work, expected, outputs, as_recorded, false, monitor.quiet()))
      .judgement;
}

Blame blame(const std::optional<Judgement>& old_result, const std::optional<Judgement>& new_result,
            const std::string& reference) {
  const bool old_wrong = old_result && is_divergence(old_result->verdict);
  const bool new_wrong = new_result && is_divergence(new_result->verdict);
  if (old_wrong && new_wrong) return {Blame::Wrong::both, "Both results are wrong."};
  if (old_wrong || new_wrong) {
    const auto [bad, good] = new_wrong ? std::pair("new", "old") : std::pair("old", "new");
    return {new_wrong ? Blame::Wrong::new_result : Blame::Wrong::old_result,
            old_result && new_result
                ? fmt::format("The {} result is wrong: {} agrees with the {} one.", bad, reference,
                              good)
                : fmt::format("The {} result is wrong.", bad)};
  }
  if (old_result && new_result)
    return {Blame::Wrong::neither,
            fmt::format("Neither is wrong: {} agrees with each on its own input and settings.",
                        reference)};
  return {Blame::Wrong::unknown, "No reference could say which is wrong."};
}

Names changed_settings(const Step& before, const Step& now) {
  // A reference that only one of them has is taken to define both.
  const bool with_reference = names_a_built_in(before) && names_a_built_in(now);
  auto then = settings_of(before, with_reference);
  auto today = settings_of(now, with_reference);
  for (const auto& [name, value] : then) today.emplace(name, "not set");
  Names changes;
  for (const auto& [name, value] : today) {
    const std::string& was = then.emplace(name, "not set").first->second;
    if (was != value) changes.push_back(fmt::format("{} was {} and is {}", name, was, value));
  }
  return changes;
}

void excuse(StageReport& stage, const Judgement& old_result, const Judgement& new_result,
            const std::string& reference, bool whole) {
  Judgement& judgement = stage.judgement;
  const Judgement& worse = old_result.verdict > new_result.verdict ? old_result : new_result;
  judgement.verdict = std::max(Verdict::rounding, worse.verdict);
  judgement.basis = worse.basis;
  judgement.reason = worse.verdict > Verdict::rounding
                         ? worse.reason
                         : fmt::format("each is within rounding of {} on its own input", reference);
  judgement.too_loose = worse.too_loose;
  if (whole) doubt_if_far_apart(judgement);
  judgement.error_over_limit = std::fmax(old_result.error_over_limit, new_result.error_over_limit);
  judgement.elements_off = 0;
  if (judgement.worst) judgement.worst->limit = 0;
  stage.blame.reset();
}

}  // namespace lockstep::baseline
