#include <fmt/format.h>

#include "core/verify/diagnose/diagnosis.hpp"

namespace lockstep::diagnose {

std::string findings_text(const Diagnosis& diagnosis) {
  const Findings& findings = diagnosis.findings;
  if (findings.all().empty()) {
    const StageReport& stage = diagnosis.report.stages.back();
    const Judgement& judgement = stage.judgement;
    std::string text =
        stage.unsteady ? "Its runs disagreed in the comparison, but not in the experiments."
                       : "No experiment changed the outcome, and no known pattern fits the error.";
    if (judgement.elements_off > 0) {
      text += fmt::format(
          " {:.3g}% of the elements are off, by up to {:.3g}, and the RMS error is {:.1e} of the "
          "result.",
          100 * static_cast<double>(judgement.elements_off) /
              static_cast<double>(stage.spec.size()),
          judgement.max_abs_error, judgement.relative_l2);
    }
    return "Likely cause: cannot tell.\n" + wrapped(text, "  ");
  }
  std::string text;
  for (const Finding& finding : findings.all()) {
    text +=
        fmt::format("{}: {}.\n", text.empty() ? "Likely cause" : "Also", in_words(finding.cause));
    for (const std::string& evidence : finding.evidence) text += wrapped(evidence, "  - ");
  }
  return text;
}

std::string experiments_text(const std::vector<Experiment>& experiments) {
  constexpr std::size_t longest = 72;
  std::vector<Names> rows;
  rows.reserve(experiments.size());
  for (const auto& [what, result] : experiments) {
    rows.push_back({what, result.size() > longest
                              ? result.substr(0, result.rfind(' ', longest)) + " ..."
                              : result});
  }
  return format_table(rows, "  ");
}

Report Diagnosis::annotated_report() const {
  Report annotated = report;
  if (!examined) return annotated;
  annotated.notes.push_back(fmt::format("Likely cause in {}: {}.", report.stages.back().id,
                                        in_words(findings.likeliest())));
  for (const Finding& finding : findings.all())
    annotated.notes.push_back(join(finding.evidence, " "));
  return annotated;
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
  const Report& report = diagnosis.report;
  const StageReport& stage = report.stages.back();
  if (!diagnosis.examined) {
    const std::string subject =
        diagnosis.one_stage ? "Stage '" + stage.id + "' does not diverge" : "No stage diverges";
    return fmt::format(
        "{}{}\n{}, so there is nothing to diagnose. --budget SECONDS looks for longer, and\n"
        "--reference cuda-jit for a fault of one compiler.\n",
        report_text(report),
        diagnosis.experiments.empty() ? ""
                                      : "\nAlso tried\n" + experiments_text(diagnosis.experiments),
        subject);
  }
  std::string text =
      fmt::format("Stage '{}' {} ({}).\n{}", stage.id, name_of(stage.judgement.verdict),
                  describe(report.backend), wrapped(explain(stage), "  "));
  if (!stage.against.empty()) text += wrapped(provenance(stage), "  ");
  if (report.first_divergence() != &stage)
    text +=
        fmt::format("  The first divergence is earlier, at '{}'.\n", report.first_divergence()->id);
  text += "\n" + findings_text(diagnosis);
  if (!diagnosis.experiments.empty())
    text += "\nExperiments\n" + experiments_text(diagnosis.experiments);
  if (const auto& reproducer = diagnosis.reproducer) {
    text +=
        fmt::format("\nReproducer: {}\n{}", reproducer->folder, wrapped(reproducer->account, "  "));
  }
  return text;
}

}  // namespace lockstep::diagnose
