#include "core/verify/compare/report.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>

namespace lockstep {
namespace {

bool is_of_itself(const Report& report) {
  const std::string& tested = report.backend.name;
  const std::string& reference = report.reference.name;
  std::error_code absent;
  if (report.over_time) return std::filesystem::equivalent(tested, reference, absent);
  return !tested.empty() &&
         (tested == reference || tested == reference + ":0" || tested + ":0" == reference);
}

Names describe_agreement(const StageReport& stage) {
  const Judgement& judgement = stage.judgement;
  Names sentences;
  if (judgement.reason.empty()) {
    sentences.emplace_back(judgement.basis == "tolerance"
                               ? "Every element is within the tolerance that was set."
                               : "Every element is within what rounding explains.");
  }
  if (!judgement.coarse.empty()) sentences.push_back(as_sentence(judgement.coarse));
  if (!stage.repeatable)
    sentences.emplace_back("It is not repeatable: the last bits vary from run to run.");
  return sentences;
}

Names describe_launch(const LaunchReport& launch) {
  Names sentences;
  if (!launch.account.empty()) sentences.push_back(launch.account);
  if (!launch.site.empty()) sentences.push_back(fmt::format("It comes from {}.", launch.site));
  if (!launch.definition.empty())
    sentences.push_back(fmt::format("The kernel is defined at {}.", launch.definition));
  return sentences;
}

std::string describe_worst(const StageReport& stage, const WorstElement& worst) {
  const int digits = part_of(stage.spec.dtype) == DType::float32 ? 9 : 17;
  std::string text = fmt::format(
      "{} is {:.{}g}{} where {} has {:.{}g}",
      worst.index.empty() ? "The value"
                          : "The worst, at " + describe_position(stage.spec, worst.index) + ",",
      worst.tested, digits, worst.part.empty() ? "" : " in its " + worst.part + " part",
      stage.judgement.basis == "repeats" ? "the first run" : stage.counterpart, worst.reference,
      digits);
  if (worst.limit > 0) text += fmt::format("; the limit there is {:.2g}", worst.limit);
  return text + ".";
}

}  // namespace

std::string_view name_of(Blame::Wrong wrong) {
  constexpr std::array names{"old", "new", "both", "neither", "unknown"};
  return names.at(static_cast<std::size_t>(wrong));
}

Index LaunchCounts::judged() const {
  Index left = all;
  for (const auto& [reason, count] : unjudged) left -= count;
  return left;
}

std::string StageReport::label() const {
  return iteration ? fmt::format("{}[{}]", id, *iteration) : id;
}

void StageReport::note_nothing_finite(const std::string& what) {
  if (judgement.verdict > Verdict::rounding) return;
  nothing_finite = true;
  judgement.verdict = Verdict::inconclusive;
  judgement.reason = what + " holds no finite number, so none was checked";
}

std::vector<Change> Report::changes() const {
  std::map<std::string, Change> facts;
  for (const auto& [name, value] : reference.environment) facts[name].before = value;
  for (const auto& [name, value] : backend.environment) facts[name].after = value;
  std::vector<Change> changed;
  for (const auto& [name, fact] : facts) {
    if (fact.before != fact.after) changed.push_back({name, fact.before, fact.after});
  }
  return changed;
}

const StageReport* Report::first_difference() const {
  const auto first = std::ranges::find_if(stages, [](const StageReport& stage) {
    return stage.differs || stage.judgement.worst || stage.judgement.max_abs_error > 0 ||
           is_divergence(stage.judgement.verdict);
  });
  return first == stages.end() ? nullptr : &*first;
}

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

const Report& decisive(const Reports& reports) {
  return *std::ranges::max_element(reports, {}, [](const Report& report) {
    const StageReport* first = report.first_divergence();
    return std::tuple(first != nullptr, first ? report.stages.data() - first : 0, report.verdict());
  });
}

Names notes_of(const Reports& reports) {
  Names notes;
  for (const Report& report : reports) {
    Names own = report.notes;
    for (const StageReport& stage : report.stages) {
      if (stage.judgement.verdict != Verdict::rounding || stage.judgement.coarse.empty()) continue;
      own.push_back(fmt::format("{} is right, but coarser than it need be: {}.", stage.id,
                                stage.judgement.coarse));
    }
    if (is_of_itself(report)) {
      own.push_back(fmt::format("{} was compared with itself, which shows {}.", report.backend.name,
                                report.over_time
                                    ? "nothing about it"
                                    : "that it repeats its results, but not that they are right"));
    }
    for (const std::string& note : own) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
  return notes;
}

std::string explain(const StageReport& stage) {
  const Judgement& judgement = stage.judgement;
  const std::string of_output = stage.output.empty() ? "" : " of " + stage.output;
  Names sentences;
  if (stage.phase == "step") {
    sentences.push_back(fmt::format("In iteration {}, from the same state on both sides.",
                                    stage.iteration.value_or(0)));
  } else if (!stage.phase.empty()) {
    sentences.push_back(stage.phase == "start" ? "Before the first iteration."
                                               : "After the last iteration.");
  }
  if (!judgement.reason.empty()) {
    sentences.push_back(as_sentence(
        (judgement.verdict == Verdict::inconclusive ? "not judged: " : "") + judgement.reason));
  }
  if (judgement.verdict == Verdict::identical) {
    sentences.push_back(judgement.basis == "repeats"
                            ? fmt::format("{} runs gave the same bits.", stage.repeats)
                            : "The bits are the same.");
  }
  if (judgement.verdict == Verdict::rounding)
    std::ranges::move(describe_agreement(stage), std::back_inserter(sentences));
  if (judgement.elements_off > 0 && stage.spec.rank() > 0) {
    sentences.push_back(
        fmt::format("{} of {} elements{} {} off ({}).", judgement.elements_off,
                    stage.elements_checked > 0 ? fmt::format("{} checked", stage.elements_checked)
                                               : std::to_string(stage.spec.size()),
                    of_output, judgement.elements_off == 1 ? "is" : "are", judgement.basis));
  }
  if (judgement.worst && (stage.faults.empty() || judgement.elements_off > 0))
    sentences.push_back(describe_worst(stage, *judgement.worst));
  if (stage.blame) sentences.push_back(stage.blame->account);
  if (stage.launch && judgement.verdict > Verdict::rounding)
    std::ranges::move(describe_launch(*stage.launch), std::back_inserter(sentences));
  if (judgement.verdict > Verdict::rounding && !stage.example.empty())
    sentences.push_back(fmt::format("The case: {}.", stage.example));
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

Names remarks(const StageReport& stage) {
  Names said;
  if (!stage.against.empty()) said.push_back(fmt::format("{}: {}", stage.id, provenance(stage)));
  if (stage.value) said.push_back(fmt::format("{} = {:.7g}", stage.id, *stage.value));
  if (stage.iterations > 0)
    said.push_back(fmt::format("{} was judged step by step; it took {}.", stage.id,
                               counted(stage.iterations, "iteration")));
  if (stage.judgement.basis == "tolerance" && stage.kind != "tap" && !stage.launch)
    said.push_back(fmt::format("{} was judged by the tolerance that was set for it.", stage.id));
  if (stage.slower) {
    said.push_back(fmt::format("{} has become {:.1f} times slower: {}, from {}.", stage.id,
                               stage.seconds / stage.reference_seconds,
                               format_seconds(stage.seconds),
                               format_seconds(stage.reference_seconds)));
  }
  return said;
}

std::string headline(const Report& report) {
  if (const StageReport* first = report.first_divergence()) {
    const std::string how =
        first->judgement.verdict == Verdict::failed ? "failed" : first->mismatch;
    return fmt::format("First divergence: {}{}", first->label(),
                       how.empty() ? "" : fmt::format(" ({})", how));
  }
  const std::string& item = report.wording.item;
  if (report.verdict() == Verdict::inconclusive)
    return fmt::format("No divergence was found, but not every {} could be judged.", item);
  return fmt::format("Every {} {}.", item,
                     report.verdict() == Verdict::identical ? "is identical" : "agrees");
}

std::string headline(const Reports& reports) {
  const Report& report = decisive(reports);
  if (reports.size() == 1 || !report.first_divergence()) return headline(report);
  return fmt::format("{}, on {}", headline(report), report.backend.name);
}

}  // namespace lockstep
