#include "core/compare/report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep {
namespace {

std::string figure(double value) {
  if (!std::isfinite(value)) return "-";
  return value == 0 ? "0" : fmt::format("{:.1e}", value);
}

std::string ratio(double value) {
  if (!std::isfinite(value)) return "-";
  return value < 100 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value);
}

std::string time(double seconds) { return std::isfinite(seconds) ? format_seconds(seconds) : "-"; }

std::string describe_worst(const StageReport& stage, const WorstElement& worst) {
  const int digits = part_of(stage.spec.dtype) == DType::float32 ? 9 : 17;
  std::string text = fmt::format(
      "{} is {:.{}g}{} where {} has {:.{}g}",
      worst.index.empty() ? "The value"
                          : "The worst, at " + describe_position(stage.spec, worst.index) + ",",
      worst.tested, digits, worst.part.empty() ? "" : " in its " + worst.part + " part",
      stage.judgement.basis == "repeats" ? "the first run" : "the reference", worst.reference,
      digits);
  if (worst.limit > 0) text += fmt::format("; the limit there is {:.2g}", worst.limit);
  return text + ".";
}

}  // namespace

const StageReport* Report::first_divergence() const {
  const auto first = std::ranges::find_if(
      stages, [](const StageReport& stage) { return is_divergence(stage.judgement.verdict); });
  return first == stages.end() ? nullptr : &*first;
}

Verdict Report::verdict() const {
  if (const StageReport* first = first_divergence()) return first->judgement.verdict;
  Verdict worst = Verdict::identical;
  for (const StageReport& stage : stages) worst = std::max(worst, stage.judgement.verdict);
  return worst;
}

ExitStatus Report::exit_status() const {
  if (first_divergence()) return ExitStatus::diverged;
  return verdict() == Verdict::inconclusive ? ExitStatus::unable : ExitStatus::done;
}

std::string explain(const StageReport& stage) {
  const Judgement& judgement = stage.judgement;
  const std::string of_output = stage.output.empty() ? "" : " of " + stage.output;
  Names sentences;
  if (!judgement.reason.empty()) {
    sentences.push_back(as_sentence(
        (judgement.verdict == Verdict::inconclusive ? "not judged: " : "") + judgement.reason));
  }
  if (judgement.verdict == Verdict::identical) {
    sentences.push_back(judgement.basis == "repeats"
                            ? fmt::format("{} runs gave the same bits.", stage.repeats)
                            : "The bits are the same.");
  }
  if (judgement.verdict == Verdict::rounding) {
    sentences.push_back(judgement.basis == "tolerance"
                            ? "Every element is within the tolerance that was set."
                            : "Every element is within what rounding explains.");
  }
  if (!stage.repeatable && judgement.verdict == Verdict::rounding) {
    sentences.emplace_back("It is not repeatable: the last bits vary from run to run.");
  }
  if (judgement.elements_off > 0 && stage.spec.rank() > 0) {
    sentences.push_back(fmt::format("{} of {} elements{} {} off ({}).", judgement.elements_off,
                                    stage.spec.size(), of_output,
                                    judgement.elements_off == 1 ? "is" : "are", judgement.basis));
  }
  if (judgement.worst && (stage.faults.empty() || judgement.elements_off > 0))
    sentences.push_back(describe_worst(stage, *judgement.worst));
  return join(sentences, " ");
}

std::string provenance(const StageReport& stage) {
  if (stage.against.empty()) return "";
  const std::string compared = stage.judgement.basis == "repeats"
                                   ? "With no reference, it was compared only with "
                                   : "Compared with ";
  return compared + stage.against +
         (stage.compiler.empty() ? "" : "; compiled by " + stage.compiler) + ".";
}

std::string headline(const Report& report) {
  if (const StageReport* first = report.first_divergence()) {
    return fmt::format("First divergence: {}{}", first->id,
                       first->judgement.verdict == Verdict::failed ? " (failed)" : "");
  }
  if (report.verdict() == Verdict::inconclusive) {
    return "No divergence was found, but not every stage could be judged.";
  }
  if (report.verdict() == Verdict::identical) return "Every stage is identical.";
  return "Every stage agrees.";
}

std::string report_text(const Report& report) {
  std::vector<Names> rows{{"", "stage", "verdict", "max error", "relative L2", "error/limit",
                           "drift", "time", "reference"}};
  std::string notes;
  for (const StageReport& stage : report.stages) {
    const Judgement& judgement = stage.judgement;
    rows.push_back({&stage == report.first_divergence() ? ">" : " ", stage.id,
                    std::string(name_of(judgement.verdict)) +
                        (stage.repeatable || stage.unsteady ? "" : ", not repeatable"),
                    figure(judgement.max_abs_error), figure(judgement.relative_l2),
                    ratio(judgement.error_over_limit), figure(stage.drift), time(stage.seconds),
                    time(stage.reference_seconds)});
    if (!stage.against.empty()) notes += fmt::format("{}: {}\n", stage.id, provenance(stage));
    if (stage.value) notes += fmt::format("{} = {:.7g}\n", stage.id, *stage.value);
    if (judgement.basis == "tolerance") {
      notes += fmt::format("{} was judged by the tolerance that was set for it.\n", stage.id);
    }
    if (judgement.verdict > Verdict::rounding && &stage != report.first_divergence()) {
      notes += fmt::format("{}: {}\n", stage.id, explain(stage));
    }
  }
  std::string text = format_table({{"tested", describe(report.backend)},
                                   {"reference", describe(report.reference)}}) +
                     "\n" + format_table(rows) + "\n" + notes + headline(report) + "\n";
  if (const StageReport* first = report.first_divergence()) text += explain(*first) + "\n";
  return text;
}

}  // namespace lockstep
