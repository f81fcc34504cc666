#include "core/verify/capture/difference.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/format.h>

#include "core/verify/capture/alignment.hpp"
#include "core/verify/capture/arguments.hpp"
#include "core/verify/capture/output.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

constexpr Index most_pictures = 20;
constexpr Index most_divergences = 10;
constexpr Index most_wanted_bytes = Index{8} << 30;

/// What is known of one buffer that a step of the bad run wrote, or should have.
struct Result {
  const Use* use = nullptr;
  const Use* counterpart = nullptr;
  OutputVerdict verdict;
  /// The worst verdict that it leads to, in itself or in later steps.
  Verdict effect = Verdict::identical;
  double drift = 0;        ///< The largest relative L2 error in it, or in what it was made from.
  bool unordered = false;  ///< It differs in the way that the order of atomics explains.
  bool temporary = false;  ///< It differs, but nothing that matters follows from that.

  [[nodiscard]] Verdict own() const { return verdict.report.judgement.verdict; }
};

struct Judged {
  const Step* step = nullptr;
  const Step* counterpart = nullptr;
  std::map<const Use*, const Use*> buffers;
  std::vector<Result> results;
  std::string blame;  ///< Why it is at fault, though its own results do not show it.

  [[nodiscard]] bool was_compared() const {
    return counterpart && (step->is_launch() || !step->uses.empty()) && step->unjudged.empty() &&
           counterpart->unjudged.empty() && step->failure.empty() && counterpart->failure.empty();
  }
  [[nodiscard]] Verdict effect() const {
    Verdict worst = Verdict::identical;
    for (const Result& result : results) worst = std::max(worst, result.effect);
    return worst;
  }
};

bool is_of_a_library(const Kernel& kernel) {
  return std::ranges::any_of(
      std::array{"cub::", "thrust::", "cutlass", "cublas", "cudnn", "cusolver", "cusparse"},
      [&](const char* word) { return kernel.name.find(word) != std::string::npos; });
}

class CaptureComparer {
 public:
  CaptureComparer(const Capture& good, const Capture& bad)
      : good_(good), bad_(bad), good_flow_(good), bad_flow_(bad) {
    const auto pairs = align(good_flow_, bad_flow_);
    for (const Step& step : bad.steps) {
      const Step* counterpart = pairs.contains(&step) ? pairs.at(&step) : nullptr;
      steps_.push_back({&step, counterpart});
      if (counterpart) in_bad_[counterpart] = &step;
    }
  }

  void judge(const BufferHints& hints, diff::Rules rules, const Monitor& monitor) {
    diff::History history;
    std::map<bool, Index> pictures;
    Index divergences = 0;
    for (Judged& judged : steps_) {
      const Monitor part = monitor.part(static_cast<double>(&judged - steps_.data()),
                                        static_cast<double>(steps_.size()));
      part.report(0);
      if (judged.was_compared()) judged.buffers = match_buffers(*judged.counterpart, *judged.step);
      const double inherited = drift_into(judged);
      if (judged.step->kind != Step::Kind::download &&
          std::ranges::count(judged.step->uses, "destination", &Use::label) == 0 &&
          !judged.step->is_launch())
        array_drift_ = std::max(array_drift_, inherited);
      for (const Use& use : judged.step->uses) {
        const Use* other = judged.buffers.contains(&use) ? judged.buffers.at(&use) : nullptr;
        if (use.extent.empty() && (!other || other->extent.empty())) continue;
        Result& result = judged.results.emplace_back(Result{&use, other});
        result.drift = history.drift = inherited;
        if (!other) continue;
        result.verdict =
            judge_output({good_flow_, *judged.counterpart, *other},
                         {bad_flow_, *judged.step, use, divergences > most_divergences}, hints,
                         rules, history, part);
        allow_for_atomics(*judged.step, result);
        // Only from a download on is it certain that no scratch is all that differs.
        if (is_divergence(result.own()) &&
            (divergences > 0 || judged.step->kind == Step::Kind::download))
          ++divergences;
        result.drift = result.own() == Verdict::identical ? 0 : history.drift;
        any_drift_ = std::max(any_drift_, result.drift);
        auto& picture = result.verdict.report.snapshot;
        if (picture && ++pictures[is_divergence(result.own())] > most_pictures) picture.reset();
      }
    }
    for (auto judged = steps_.rbegin(); judged != steps_.rend(); ++judged) {
      for (Result& result : judged->results) weigh(*judged, result);
    }
    const auto first = std::ranges::find_if(steps_, [](const Judged& judged) {
      return std::ranges::any_of(judged.results, [](const Result& result) {
        return result.counterpart && result.effect == Verdict::diverged;
      });
    });
    if (first != steps_.end()) blame_earlier_writer(*first);
  }

  [[nodiscard]] CaptureDifference conclude() const {
    CaptureDifference found{{.backend = bad_.origin(),
                             .reference = good_.origin(),
                             .wording = {"bad", "good", "step"},
                             .over_time = true}};
    Report& report = found.report;
    LaunchCounts& counts = report.launches.emplace();
    Index temporaries = 0;
    for (const Judged& judged : steps_) {
      const Step& step = *judged.step;
      counts.all += step.is_launch();
      temporaries += std::ranges::any_of(judged.results, &Result::temporary);
      if (auto line = line_for(judged)) {
        report.stages.push_back(std::move(*line));
      } else if (step.is_launch()) {
        const std::string& other = judged.counterpart ? judged.counterpart->unjudged : "unmatched";
        ++counts.unjudged[!step.unjudged.empty() ? step.unjudged
                                                 : (other.empty() ? "failed" : other)];
      }
    }
    report.notes = coverage_notes(counts);
    if (const Index missing = std::ssize(good_.steps) - std::ssize(in_bad_); missing > 0)
      report.notes.push_back(
          fmt::format("The good run has {} that the bad one lacks.", counted(missing, "step")));
    const auto unordered = std::ranges::find_if(steps_, [](const Judged& judged) {
      return std::ranges::any_of(judged.results, &Result::unordered);
    });
    if (unordered != steps_.end())
      report.notes.push_back(
          fmt::format("From {} on, some results differ as the order of atomics can make them.",
                      mention(*unordered->step)));
    if (temporaries > 0) {
      report.notes.push_back(
          fmt::format("In {}, scratch memory differs with no effect on what follows.",
                      counted(temporaries, "step")));
    }
    for (const Names& notes :
         {ending_notes(good_, "The good program"), ending_notes(bad_, "The bad program")})
      report.notes.insert(report.notes.end(), notes.begin(), notes.end());
    if (auto line = line_for_the_end(counts)) report.stages.push_back(std::move(*line));
    found.wanted = wanted_steps(report);
    return found;
  }

 private:
  Judged& judged_of(const Step& step) { return steps_[&step - bad_.steps.data()]; }
  [[nodiscard]] const Judged& judged_of(const Step& step) const {
    return steps_[&step - bad_.steps.data()];
  }

  [[nodiscard]] const Result& result_of(const Write& write) const {
    return *std::ranges::find(judged_of(*write.step).results, write.use, &Result::use);
  }

  /// Atomics fill a list and add a sum in any order, and later steps pass that on.
  void allow_for_atomics(const Step& step, Result& result) const {
    OutputVerdict& verdict = result.verdict;
    if (!verdict.reordered && !verdict.cancelled) return;
    bool inherited = false;
    for (const Use& use : step.uses) {
      for (const Write& write : bad_flow_.sources(use))
        inherited = inherited || result_of(write).unordered;
    }
    const bool atomics = step.kernel && (verdict.reordered ? step.kernel->takes_slots
                                                           : step.kernel->atomics.value_or(false));
    // With no PTX to tell, another order may as well be a wrong index.
    const bool possible = step.kernel && !step.kernel->atomics && verdict.reordered;
    if (!atomics && !inherited && !possible) return;
    result.unordered = true;
    verdict.report.judgement = {
        .verdict = atomics || inherited ? Verdict::rounding : Verdict::inconclusive,
        .basis = "atomics",
        .reason =
            verdict.reordered
                ? "it holds the same values in another order, as atomics may leave them"
                : "it differs as sums do whose terms cancel, and which atomics add in any order"};
  }

  /// How far rounding has moved a step's inputs. What comes from the host, or from a step that was
  /// not seen, may have moved as far as anything has.
  [[nodiscard]] double drift_into(const Judged& judged) const {
    const Step& step = *judged.step;
    if (step.kind == Step::Kind::upload ||
        (judged.was_compared() && !have_same_numbers(*judged.counterpart, step)))
      return any_drift_;
    double drift = step.handles.empty() ? 0 : array_drift_;
    for (const Use& use : step.uses) {
      const auto other = judged.buffers.find(&use);
      const bool same = other != judged.buffers.end() && use.extent.empty() &&
                        other->second->whole_print == use.whole_print;
      if (use.fresh || use.label == "destination" || (same && step.is_launch())) continue;
      if (!bad_flow_.is_whole(step) || (bad_flow_.sources(use).empty() && use.extent.empty()))
        return any_drift_;
      for (const Write& write : bad_flow_.within_reach(use))
        drift = std::max(drift, result_of(write).drift);
    }
    return drift;
  }

  /// A library's scratch changes with the toolkit and the GPU, so it counts only through its
  /// readers.
  void weigh(const Judged& judged, Result& result) {
    const Step& step = *judged.step;
    result.effect = result.counterpart ? result.own() : Verdict::identical;
    if (result.counterpart &&
        (result.own() <= Verdict::rounding || step.kind == Step::Kind::download ||
         (result.use->shared && bad_flow_.readers(*result.use).empty())))
      return;
    const bool same_launch =
        result.counterpart && step.is_launch() && step.shape == judged.counterpart->shape;
    const bool own = same_launch && !result.use->type.empty() && !is_of_a_library(*step.kernel);
    // A kernel of another name may do only a part of its counterpart's work.
    if (own && name_of(step) == name_of(*judged.counterpart)) return;
    Verdict later = Verdict::identical;
    bool read = false;
    std::vector<const Step*> readers = bad_flow_.readers(*result.use);
    // A write of the values that were already there leaves no trace.
    for (const Step* reader :
         good_flow_.readers(result.counterpart ? *result.counterpart : *result.use)) {
      if (in_bad_.contains(reader)) readers.push_back(in_bad_.at(reader));
    }
    for (const Step* reader : readers) {
      if (reader->number <= step.number) continue;
      read = true;
      // The flags and counters that one call of a library hands on are its own affair.
      const bool inner = step.is_launch() && reader->is_launch() && is_of_a_library(*step.kernel) &&
                         is_of_a_library(*reader->kernel) && result.counterpart &&
                         !result.verdict.real && site_of(step) == site_of(*reader);
      if (!inner) later = std::max(later, judged_of(*reader).effect());
    }
    if (!result.counterpart) {
      result.effect = later;
      return;
    }
    if ((!read && own) || (result.use->shared && own)) return;
    if (!read && same_launch && result.verdict.real && !is_of_a_library(*step.kernel) &&
        name_of(step) == name_of(*judged.counterpart))
      return;
    result.temporary = later <= Verdict::rounding;
    result.effect = result.temporary ? Verdict::rounding : std::min(result.own(), later);
  }

  /// The first step to diverge may only pass on what an earlier launch did, if that launch has no
  /// counterpart, or wrote to a buffer that its counterpart left alone.
  void blame_earlier_writer(const Judged& first) {
    for (const auto& [use, other] : first.buffers) {
      const std::vector<Write>& now = bad_flow_.sources(*use);
      const std::vector<Write>& before = good_flow_.sources(*other);
      if (now.empty() || before.empty() || !now.back().step->is_launch()) continue;
      Judged& writer = judged_of(*now.back().step);
      const auto due = in_bad_.find(before.back().step);
      const bool copied = !first.step->is_launch();
      if (copied && !result_of(now.back()).counterpart) {
        writer.blame = fmt::format(
            "no step of the good run matches what it wrote to {}, which differs when {} takes it",
            buffer_words(now.back().use->label), mention(*first.step));
      } else if (writer.counterpart && due != in_bad_.end() &&
                 due->second->number < writer.step->number &&
                 (copied || first.step->kernel->symbol == first.counterpart->kernel->symbol)) {
        writer.blame = fmt::format(
            "it overwrote {}, which {} then reads; in the good run that still holds what {} wrote",
            buffer_words(now.back().use->label), mention(*first.step), mention(*due->second));
      }
    }
  }

  /// Says whether a step was given what its counterpart was.
  void describe_inputs(const Judged& judged, LaunchReport& report) const {
    std::pair<Verdict, const Step*> worst{Verdict::identical, nullptr};
    const Step* unknown = nullptr;
    for (const Use& use : judged.step->uses) {
      for (const Write& write : bad_flow_.sources(use)) {
        const Result& result = result_of(write);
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

  [[nodiscard]] std::optional<StageReport> line_for(const Judged& judged) const {
    const Step& step = *judged.step;
    StageReport line = report_on(step);
    const bool failed_before = judged.counterpart && !judged.counterpart->failure.empty();
    const bool failed = !failed_before && note_failure(step, line);
    if (!failed && !judged.was_compared() && judged.blame.empty()) return std::nullopt;
    const Result* worst = nullptr;
    for (const Result& result : judged.results) {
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
    const auto unpaired = std::ranges::find_if(good_.steps, [&](const Step& step) {
      return step.kind == Step::Kind::download && !in_bad_.contains(&step) && step.bytes > 64;
    });
    if (unpaired != good_.steps.end())
      reason = fmt::format("the bad run has nothing like the good run's {}", mention(*unpaired));
    const auto unchecked = std::ranges::find_if(steps_, [](const Judged& judged) {
      return judged.step->kind == Step::Kind::download && !judged.counterpart &&
             judged.step->bytes > 64;
    });
    if (unchecked != steps_.end())
      reason =
          fmt::format("the good run has nothing like the bad run's {}", mention(*unchecked->step));
    for (const Judged& judged : steps_) {
      const bool unseen = std::ranges::any_of(judged.results, [&](const Result& result) {
        return !result.counterpart && result.use->shared && bad_flow_.readers(*result.use).empty();
      });
      if (unseen || (judged.step->kind == Step::Kind::download && judged.counterpart &&
                     !judged.was_compared()))
        reason = fmt::format("what {} gave the host could not be compared", mention(*judged.step));
    }
    for (const Capture* run : {&good_, &bad_}) reason = run->gap.empty() ? reason : run->gap;
    if (counts.judged() == 0) reason = "no launch could be compared";
    if (!good_.ending || !bad_.ending || good_.ending->status > 128) {
      reason = "a run was cut short";
    } else if (good_.ending->status != bad_.ending->status) {
      line.judgement.verdict = Verdict::diverged;
      reason = fmt::format("the bad program {}, and the good one {}", bad_.ending->how,
                           good_.ending->how);
    }
    return reason.empty() ? std::nullopt : std::optional(line);
  }

  [[nodiscard]] std::array<StepRanges, 2> wanted_steps(const Report& report) const {
    const StageReport* first = report.first_divergence();
    std::array<StepRanges, 2> wanted;
    Index bytes = 0;
    for (const Judged& judged : steps_) {
      if (bytes > most_wanted_bytes ||
          (first && first->iteration && judged.step->number >= *first->iteration))
        break;
      for (const Result& result : judged.results) {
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

  const Capture& good_;
  const Capture& bad_;
  Flow good_flow_;
  Flow bad_flow_;
  std::vector<Judged> steps_;
  std::map<const Step*, const Step*> in_bad_;
  double any_drift_ = 0;
  double array_drift_ = 0;  ///< The largest drift of what has been copied to a CUDA array.
};

}  // namespace

CaptureDifference compare_captures(const Capture& good, const Capture& bad,
                                   const BufferHints& hints, const diff::Rules& rules,
                                   const Monitor& monitor) {
  require_used(hints, bad);
  CaptureComparer comparer(good, bad);
  comparer.judge(hints, rules, monitor);
  return comparer.conclude();
}

}  // namespace lockstep::capture
