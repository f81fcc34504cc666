#include "core/verify/capture/findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/values.hpp"
#include "core/verify/capture/watch.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

using diagnose::Cause;

std::string step_words(const Capture& capture, Index number) {
  const auto found = std::ranges::find(capture.steps, number, &Step::number);
  if (found == capture.steps.end()) return fmt::format("step {}", number);
  const std::string site = site_of(*found);
  return mention(*found) + (site.empty() ? "" : " at " + site);
}

std::string race_evidence(const Finding& finding, const std::string& values) {
  if (finding.hint == "early read") {
    return fmt::format(
        "it reads some of {} before it has written that, as when one block reads what another has "
        "yet to write, and {} with what that memory held",
        buffer_words(finding.source), values);
  }
  if (finding.hint == "schedule") return values + " when fewer of its blocks run at once";
  if (finding.hint == "overwritten")
    return values + " from run to run, once the values that it is about to overwrite are cleared";
  return values + (finding.hint == "rare" ? " in one rerun, and in none of the next"
                                          : " from run to run on the same memory");
}

std::string evidence_for(const Capture& capture, const Finding& finding) {
  const std::string buffer = buffer_words(finding.buffer);
  const std::string values =
      fmt::format("{} of {}, from number {} on, change{} by more than rounding",
                  counted(finding.off, finding.type + " value"), buffer, finding.first,
                  finding.off == 1 ? "s" : "");
  switch (finding.cause) {
    case Cause::race:
      return race_evidence(finding, values);
    case Cause::uninitialised_shared:
      return values + " with what shared memory held before the launch";
    case Cause::uninitialised_read:
      return fmt::format("{} with what {} holds where nothing has written to it", values,
                         buffer_words(finding.source));
    case Cause::out_of_bounds_read:
      return fmt::format("{} with what lies just past the allocation of {}", values,
                         buffer_words(finding.source));
    case Cause::out_of_bounds_write:
      if (finding.hint == "elsewhere")
        return "it changed an allocation that none of its arguments points to";
      return fmt::format(
          "it changed {} past the end of the allocation of {}, starting {}",
          counted(finding.bytes, "byte"), buffer,
          finding.first == 0 ? "right at the end" : counted(finding.first, "byte") + " after it");
    case Cause::input_overwritten:
      return fmt::format("it changed {}, which points to const, from byte {} on", buffer,
                         finding.first);
    case Cause::unwritten_output:
      return fmt::format(
          "it wrote {} of a new allocation and left the last {}, as when a grid is rounded down; "
          "{} then read those",
          counted(finding.first, "byte"), finding.bytes, step_words(capture, finding.by));
    case Cause::second_call:
      return fmt::format(
          "it leaves {} alone, but writes it if {} is as it was before the kernel's first launch",
          buffer, buffer_words(finding.source));
    default:
      return values + " when the driver compiles the kernel's PTX";
  }
}

void illustrate(const Finding& finding, StageReport& line) {
  if (!finding.expected || !finding.actual) return;
  Layout first{.type = finding.type, .arguments = finding.arguments};
  Layout rerun = first;
  diff::History history;
  const StageReport shown = judge_bytes(finding.expected->read(), finding.actual->read(), first,
                                        rerun, {.snapshots = true}, history, {});
  line.spec = shown.spec;
  line.snapshot = shown.snapshot;
}

const char* jit_words(const std::string& reason) {
  if (reason == "swapped") return "also ran as PTX that the driver compiled";
  if (reason == "already") return "had been compiled by the driver already";
  if (reason == "no PTX") return "could not run as PTX, since their code holds none for this GPU";
  if (reason == "function pointers")
    return "could not run as PTX, since they call through pointers";
  if (reason == "other architecture")
    return "did not run as PTX, since theirs is for another virtual architecture and the host may "
           "have shaped the launch for this one; to test that PTX, diff a capture against one with "
           "CUDA_FORCE_PTX_JIT=1";
  return "could not run as PTX, since the driver refused it";
}

class CheckReporter {
 public:
  CheckReporter(const Capture& capture, bool pictures)
      : capture_(capture),
        pictures_(pictures),
        report_{.backend = capture.origin(),
                .reference = {.name = "its own reruns"},
                .wording = {"rerun", "first run", "launch"}} {
    report_.backend.name = Path(capture.command.front()).filename();
  }

  Report conclude() && {
    for (const Step& step : capture_.steps) add(step);
    report_.launches = counts_;
    Names& notes = report_.notes = coverage_notes(counts_);
    for (const auto& [reason, count] : swaps_)
      notes.push_back(fmt::format("{} of them {}.", count, jit_words(reason)));
    for (const auto& [what, steps] : remarks_) {
      notes.push_back(as_sentence(fmt::format(
          "no alarm: {}{} {}", step_words(capture_, steps.front()),
          steps.size() > 1 ? fmt::format(", and {} more,", steps.size() - 1) : "", what)));
    }
    std::ranges::move(ending_notes(capture_, "The program"), std::back_inserter(notes));
    const std::string doubt = counts_.judged() == 0 ? "no launch could be checked" : capture_.gap;
    if (!doubt.empty() && !report_.first_divergence())
      report_.stages.push_back(report_on_end(doubt));
    const StageReport* first = report_.first_divergence();
    if (first && first->iteration) {
      notes.push_back(fmt::format(
          "For a reproducer, run {} and then lockstep diagnose bug --launch {} --repro DIR.",
          recapture_command(capture_, {{*first->iteration, *first->iteration}}, "bug"),
          *first->iteration));
    }
    return std::move(report_);
  }

  std::optional<StageReport> line_for(const Step& launch) && {
    add(launch);
    return report_.stages.empty() ? std::nullopt : std::optional(std::move(report_.stages.front()));
  }

 private:
  /// Notes something harmless, unless an earlier defect may have caused it.
  void remark(const Step& step, const std::string& what) {
    if (!report_.first_divergence()) remarks_[what].push_back(step.number);
  }

  /// Gives a launch's line the first of its findings that counts.
  bool note_finding(const Step& step, StageReport& line) {
    for (const Finding& finding : step.findings) {
      if (finding.hint == "exchanges") {
        remark(step, "left integers that depend on the order of its atomic exchanges");
        continue;
      }
      // Floats are seldom a library's bookkeeping.
      const bool doubtful = step.lost && !finding.alarm && !step.reached && is_float(finding.type);
      if (!finding.alarm && !step.reached && !doubtful) {
        remark(step, fmt::format(
                         "left values that {}, but {}",
                         finding.cause == Cause::race ? "vary from run to run"
                                                      : "depend on unwritten memory",
                         step.lost ? "they could not be followed" : "they never reached the host"));
        continue;
      }
      std::string reason =
          fmt::format("{}: {}", in_words(finding.cause), evidence_for(capture_, finding));
      if (step.reached)
        reason += fmt::format(". That reaches the host in {}", step_words(capture_, *step.reached));
      if (doubtful)
        reason +=
            ". Whether that matters is unknown, since a step that was not judged may have read it";
      line.judgement = {.verdict = doubtful ? Verdict::inconclusive : Verdict::diverged,
                        .basis = "repeats",
                        .reason = reason};
      line.unsteady = finding.cause == Cause::race;
      if (line.launch) line.launch->cause = name_of(finding.cause);
      if (pictures_) illustrate(finding, line);
      return true;
    }
    return false;
  }

  void add(const Step& step) {
    if (step.unwritten > 0) remark(step, "took bytes to the host that nothing had written");
    if (!step.is_launch()) return;
    ++counts_.all;
    if (!step.jit.empty()) ++swaps_[step.jit];
    if (step.noticed && capture_.ending && capture_.ending->status == 0) {
      ++counts_.unjudged["failed"];
      remark(step, "never began, which the program noticed");
      return;
    }
    StageReport line;
    line.launch.emplace();
    const bool faulty = note_failure(step, line) || note_finding(step, line);
    if (!faulty && !step.unjudged.empty()) {
      ++counts_.unjudged[step.unjudged];
      return;
    }
    const std::string cause = line.launch ? line.launch->cause : "";
    const auto [place, is_new] =
        lines_.try_emplace({step.kernel->symbol, cause}, report_.stages.size());
    if (is_new) {
      StageReport& made = report_.stages.emplace_back(report_on(step));
      made.coverage = 1;
      made.judgement.basis = "repeats";
      made.repeats = 3;
      if (faulty) {
        std::tie(made.judgement, made.spec, made.snapshot, made.hung, made.unsteady) =
            std::tie(line.judgement, line.spec, line.snapshot, line.hung, line.unsteady);
      }
      if (faulty && made.launch) {
        made.launch->cause = cause;
        made.launch->stack = stack_lines(step);
      }
    }
    StageReport& kernel = report_.stages[place->second];
    ++kernel.cases;
    kernel.repeatable = kernel.repeatable && !step.varies;
    if (step.varies && !faulty) kernel.judgement.verdict = Verdict::rounding;
  }

  const Capture& capture_;
  bool pictures_;
  Report report_;
  LaunchCounts counts_;
  std::map<std::pair<std::string, std::string>, std::size_t> lines_;
  std::map<std::string, Index> swaps_;
  std::map<std::string, std::vector<Index>> remarks_;
};

}  // namespace

Report check_report(const Capture& capture, bool pictures) {
  return CheckReporter(capture, pictures).conclude();
}

std::optional<StageReport> check_line(const Capture& capture, const Step& launch) {
  return CheckReporter(capture, false).line_for(launch);
}

std::string check_text(const Report& report) {
  constexpr Index most_shown = 10;
  std::string text = "\nLockstep checked " + describe(report.backend) + ".\n";
  Index faults = 0;
  for (const StageReport& stage : report.stages) {
    if (stage.judgement.verdict <= Verdict::rounding || !stage.launch || ++faults > most_shown)
      continue;
    text += fmt::format(
        "\nLaunch {} ({}){}\n{}", stage.iteration.value_or(0), stage.id,
        stage.cases > 1 ? fmt::format(", and {} more of its launches", stage.cases - 1) : "",
        wrapped(explain(stage), "  "));
  }
  if (faults > most_shown) text += fmt::format("\n--json lists {} more.\n", faults - most_shown);
  text += "\n";
  for (const std::string& note : report.notes) text += note + "\n";
  if (report.verdict() <= Verdict::rounding) return text + "No defect was found.\n";
  const bool only_the_end = faults == 0 && !report.stages.empty();
  return text +
         (only_the_end ? as_sentence(report.stages.back().judgement.reason) : headline(report)) +
         "\n";
}

}  // namespace lockstep::capture
