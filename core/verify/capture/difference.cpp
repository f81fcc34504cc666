#include "core/verify/capture/difference.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/verify/capture/arguments.hpp"
#include "core/verify/capture/comparison.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

constexpr Index most_wanted_bytes = Index{8} << 30;

class DifferenceReporter {
 public:
  explicit DifferenceReporter(const Comparison& all) : all_(all) {}

  [[nodiscard]] CaptureDifference conclude() const {
    CaptureDifference found{{.backend = all_.bad.origin(),
                             .reference = all_.good.origin(),
                             .wording = {"bad", "good", "step"},
                             .over_time = true}};
    Report& report = found.report;
    LaunchCounts& counts = report.launches.emplace();
    Index temporaries = 0;
    for (const StepResult& judged : all_.steps) {
      const Step& step = *judged.step;
      counts.all += step.is_launch();
      temporaries += std::ranges::any_of(judged.results, &BufferResult::temporary);
      if (auto line = line_for(judged)) {
        report.stages.push_back(std::move(*line));
      } else if (step.is_launch()) {
        const std::string& other = judged.counterpart ? judged.counterpart->unjudged : "unmatched";
        ++counts.unjudged[!step.unjudged.empty() ? step.unjudged
                                                 : (other.empty() ? "failed" : other)];
      }
    }
    report.notes = coverage_notes(counts);
    if (const Index missing = std::ssize(all_.good.steps) - std::ssize(all_.in_bad); missing > 0)
      report.notes.push_back(
          fmt::format("The good run has {} that the bad one lacks.", counted(missing, "step")));
    const auto unordered = std::ranges::find_if(all_.steps, [](const StepResult& judged) {
      return std::ranges::any_of(judged.results, &BufferResult::unordered);
    });
    if (unordered != all_.steps.end())
      report.notes.push_back(
          fmt::format("From {} on, some results differ as the order of atomics can make them.",
                      mention(*unordered->step)));
    if (temporaries > 0) {
      report.notes.push_back(
          fmt::format("In {}, scratch memory differs with no effect on what follows.",
                      counted(temporaries, "step")));
    }
    for (const Names& notes :
         {ending_notes(all_.good, "The good program"), ending_notes(all_.bad, "The bad program")})
      report.notes.insert(report.notes.end(), notes.begin(), notes.end());
    if (auto line = line_for_the_end(counts)) report.stages.push_back(std::move(*line));
    found.wanted = wanted_steps(report);
    return found;
  }

 private:
  /// Says whether a step was given what its counterpart was.
  void describe_inputs(const StepResult& judged, LaunchReport& report) const {
    std::pair<Verdict, const Step*> worst{Verdict::identical, nullptr};
    const Step* unknown = nullptr;
    for (const Use& use : judged.step->uses) {
      for (const Write& write : all_.bad_flow.sources(use)) {
        const BufferResult& result = all_.result_of(write);
        if (!result.counterpart || result.own() == Verdict::inconclusive) unknown = write.step;
        if (result.counterpart && result.own() != Verdict::inconclusive &&
            result.own() >= worst.first)
          worst = {result.own(), write.step};
      }
    }
    Names sentences = changed_arguments(*judged.counterpart, *judged.step);
    report.inputs =
        name_of(unknown && worst.first < Verdict::diverged ? Verdict::inconclusive : worst.first);
    if (worst.first > Verdict::identical) {
      sentences.push_back(fmt::format(
          "Its input from {} already differed{}.", mention(*worst.second),
          worst.first == Verdict::rounding ? ", by rounding" : " by more than rounding"));
    } else if (worst.second && !unknown) {
      sentences.emplace_back("The buffers that it was given had the same bits in both runs.");
    }
    if (unknown)
      sentences.push_back(
          fmt::format("Its input from {} could not be compared.", mention(*unknown)));
    if (judged.step->kind == Step::Kind::upload) {
      report.inputs = "host";
      sentences.emplace_back("The host gave other data, so the cause lies in its code or input.");
    }
    report.account = join(sentences, " ");
  }

  [[nodiscard]] std::optional<StageReport> line_for(const StepResult& judged) const {
    const Step& step = *judged.step;
    StageReport line = report_on(step);
    const bool failed_before = judged.counterpart && !judged.counterpart->failure.empty();
    const bool failed = !failed_before && note_failure(step, line);
    if (!failed && !judged.was_compared() && judged.blame.empty()) return std::nullopt;
    const BufferResult* worst = nullptr;
    for (const BufferResult& result : judged.results) {
      if (result.counterpart && (!worst || std::pair(result.effect, !result.temporary) >
                                               std::pair(worst->effect, !worst->temporary)))
        worst = &result;
    }
    if (worst && !failed) {
      const StageReport named = std::exchange(line, worst->verdict.report);
      std::tie(line.id, line.kind, line.iteration, line.launch) =
          std::tie(named.id, named.kind, named.iteration, named.launch);
      if (step.is_launch()) line.output = buffer_words(worst->use->label);
      if (worst->temporary) {
        line.judgement = {.verdict = Verdict::rounding,
                          .basis = "later steps",
                          .reason = buffer_words(worst->use->label) +
                                    " differs, but nothing that follows from it does"};
        line.snapshot.reset();
      } else if (worst->effect < worst->own()) {
        line.judgement.verdict = worst->effect;
        line.judgement.reason =
            "it differs, but may be scratch, and the steps that read it could not be judged";
      }
    }
    if (!judged.blame.empty())
      line.judgement = {
          .verdict = Verdict::diverged, .basis = "later steps", .reason = judged.blame};
    line.counterpart = "the good run";
    line.differs = line.judgement.verdict != Verdict::identical;
    if (!line.launch) return line;
    if (judged.counterpart) line.launch->counterpart = judged.counterpart->number;
    if (line.judgement.verdict > Verdict::rounding && judged.counterpart)
      describe_inputs(judged, *line.launch);
    if (is_divergence(line.judgement.verdict)) line.launch->stack = stack_lines(step);
    return line;
  }

  /// A run that stopped early, or in which nothing was compared, has not agreed.
  [[nodiscard]] std::optional<StageReport> line_for_the_end(const LaunchCounts& counts) const {
    StageReport line = report_on_end("");
    std::string& reason = line.judgement.reason;
    const auto unpaired = std::ranges::find_if(all_.good.steps, [&](const Step& step) {
      return step.kind == Step::Kind::download && !all_.in_bad.contains(&step) && step.bytes > 64;
    });
    if (unpaired != all_.good.steps.end())
      reason = fmt::format("the bad run has nothing like the good run's {}", mention(*unpaired));
    const auto unchecked = std::ranges::find_if(all_.steps, [](const StepResult& judged) {
      return judged.step->kind == Step::Kind::download && !judged.counterpart &&
             judged.step->bytes > 64;
    });
    if (unchecked != all_.steps.end())
      reason =
          fmt::format("the good run has nothing like the bad run's {}", mention(*unchecked->step));
    for (const StepResult& judged : all_.steps) {
      const bool unseen = std::ranges::any_of(judged.results, [&](const BufferResult& result) {
        return !result.counterpart && result.use->shared &&
               all_.bad_flow.readers(*result.use).empty();
      });
      if (unseen || (judged.step->kind == Step::Kind::download && judged.counterpart &&
                     !judged.was_compared()))
        reason = fmt::format("what {} gave the host could not be compared", mention(*judged.step));
    }
    for (const Capture* run : {&all_.good, &all_.bad})
      reason = run->gap.empty() ? reason : run->gap;
    if (counts.judged() == 0) reason = "no launch could be compared";
    if (!all_.good.ending || !all_.bad.ending || all_.good.ending->status > 128) {
      reason = "a run was cut short";
    } else if (all_.good.ending->status != all_.bad.ending->status) {
      line.judgement.verdict = Verdict::diverged;
      reason = fmt::format("the bad program {}, and the good one {}", all_.bad.ending->how,
                           all_.good.ending->how);
    }
    return reason.empty() ? std::nullopt : std::optional(line);
  }

  [[nodiscard]] std::array<StepRanges, 2> wanted_steps(const Report& report) const {
    const StageReport* first = report.first_divergence();
    std::array<StepRanges, 2> wanted;
    Index bytes = 0;
    for (const StepResult& judged : all_.steps) {
      if (bytes > most_wanted_bytes ||
          (first && first->iteration && judged.step->number >= *first->iteration))
        break;
      for (const BufferResult& result : judged.results) {
        if (!result.verdict.lacks_data || result.temporary) continue;
        bytes += result.use->extent.size();
        for (const int side : {0, 1}) {
          const Index number = (side == 0 ? judged.counterpart : judged.step)->number;
          StepRanges& ranges = wanted[side];
          if (ranges.size() < 8 && (ranges.empty() || number > ranges.back().second + 4))
            ranges.emplace_back(number, number);
          ranges.back() = {std::min(ranges.back().first, number),
                           std::max(ranges.back().second, number)};
        }
      }
    }
    return wanted;
  }

  const Comparison& all_;
};

}  // namespace

CaptureDifference compare_captures(const Capture& good, const Capture& bad,
                                   const BufferHints& hints, const diff::Rules& rules,
                                   const Monitor& monitor) {
  require_used(hints, bad);
  Comparison all(good, bad);
  judge_steps(all, hints, rules, monitor);
  return report_difference(all);
}

CaptureDifference report_difference(const Comparison& all) {
  return DifferenceReporter(all).conclude();
}

}  // namespace lockstep::capture
