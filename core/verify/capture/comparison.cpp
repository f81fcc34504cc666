#include "core/verify/capture/comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/verify/capture/alignment.hpp"
#include "core/verify/capture/arguments.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

constexpr Index most_pictures = 20;
constexpr Index most_divergences = 10;

bool is_of_a_library(const Kernel& kernel) {
  return std::ranges::any_of(
      std::array{"cub::", "thrust::", "cutlass", "cublas", "cudnn", "cusolver", "cusparse"},
      [&](const char* word) { return kernel.name.find(word) != std::string::npos; });
}

class StepJudge {
 public:
  StepJudge(Comparison& all, const BufferHints& hints, const diff::Rules& rules)
      : all_(all), hints_(hints), rules_(rules) {}

  void judge(StepResult& judged, const Monitor& monitor) {
    const Step& step = *judged.step;
    if (judged.was_compared()) judged.buffers = match_buffers(*judged.counterpart, step);
    const double inherited = drift_into(judged);
    const bool to_array = !step.is_launch() && step.kind != Step::Kind::download &&
                          std::ranges::count(step.uses, "destination", &Use::label) == 0;
    if (to_array) array_drift_ = std::max(array_drift_, inherited);
    for (const Use& use : step.uses) {
      const Use* other = judged.buffers.contains(&use) ? judged.buffers.at(&use) : nullptr;
      if (use.extent.empty() && (!other || other->extent.empty())) continue;
      BufferResult& result = judged.results.emplace_back();
      result.use = &use;
      result.counterpart = other;
      result.drift = history_.drift = inherited;
      if (other) judge_buffer(judged, result, monitor);
    }
  }

  void conclude() {
    for (auto judged = all_.steps.rbegin(); judged != all_.steps.rend(); ++judged) {
      for (BufferResult& result : judged->results) weigh(*judged, result);
    }
    const auto first = std::ranges::find_if(all_.steps, [](const StepResult& judged) {
      return std::ranges::any_of(judged.results, [](const BufferResult& result) {
        return result.counterpart && result.effect == Verdict::diverged;
      });
    });
    if (first != all_.steps.end()) blame_earlier_writer(*first);
  }

 private:
  void judge_buffer(const StepResult& judged, BufferResult& result, const Monitor& monitor) {
    result.verdict =
        judge_output({all_.good_flow, *judged.counterpart, *result.counterpart},
                     {all_.bad_flow, *judged.step, *result.use, divergences_ > most_divergences},
                     hints_, rules_, history_, monitor);
    allow_for_atomics(*judged.step, result);
    // Only from a download on is it certain that more than scratch differs.
    if (is_divergence(result.own()) &&
        (divergences_ > 0 || judged.step->kind == Step::Kind::download))
      ++divergences_;
    result.drift = result.own() == Verdict::identical ? 0 : history_.drift;
    any_drift_ = std::max(any_drift_, result.drift);
    auto& picture = result.verdict.report.snapshot;
    if (picture && ++pictures_[is_divergence(result.own())] > most_pictures) picture.reset();
  }

  /// Atomics fill a list and add a sum in any order, and later steps pass that on.
  void allow_for_atomics(const Step& step, BufferResult& result) const {
    OutputVerdict& verdict = result.verdict;
    if ((!verdict.reordered && !verdict.cancelled) || rules_.require_identical) return;
    bool inherited = false;
    for (const Use& use : step.uses) {
      for (const Write& write : all_.bad_flow.sources(use))
        inherited = inherited || all_.result_of(write).unordered;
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
  [[nodiscard]] double drift_into(const StepResult& judged) const {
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
      if (!all_.bad_flow.is_whole(step) ||
          (all_.bad_flow.sources(use).empty() && use.extent.empty()))
        return any_drift_;
      for (const Write& write : all_.bad_flow.within_reach(use))
        drift = std::max(drift, all_.result_of(write).drift);
    }
    return drift;
  }

  /// A library's scratch changes with the toolkit and the GPU, so it counts only through its
  /// readers.
  void weigh(const StepResult& judged, BufferResult& result) {
    const Step& step = *judged.step;
    result.effect = result.counterpart ? result.own() : Verdict::identical;
    if (result.counterpart &&
        (result.own() <= Verdict::rounding || step.kind == Step::Kind::download ||
         (result.use->shared && all_.bad_flow.readers(*result.use).empty())))
      return;
    if (rules_.require_identical && result.counterpart) return;
    const bool same_launch =
        result.counterpart && step.is_launch() && step.shape == judged.counterpart->shape;
    const bool own = same_launch && !result.use->type.empty() && !is_of_a_library(*step.kernel);
    // A kernel of another name may do only a part of its counterpart's work.
    if (own && name_of(step) == name_of(*judged.counterpart)) return;
    Verdict later = Verdict::identical;
    bool read = false;
    std::vector<const Step*> readers = all_.bad_flow.readers(*result.use);
    // A write of the values that were already there leaves no trace.
    for (const Step* reader :
         all_.good_flow.readers(result.counterpart ? *result.counterpart : *result.use)) {
      if (all_.in_bad.contains(reader)) readers.push_back(all_.in_bad.at(reader));
    }
    for (const Step* reader : readers) {
      if (reader->number <= step.number) continue;
      read = true;
      // The flags and counters that one call of a library hands on are its own affair.
      const bool inner = step.is_launch() && reader->is_launch() && is_of_a_library(*step.kernel) &&
                         is_of_a_library(*reader->kernel) && result.counterpart &&
                         !result.verdict.real && site_of(step) == site_of(*reader);
      if (!inner) later = std::max(later, all_.judged_of(*reader).effect());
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
  void blame_earlier_writer(const StepResult& first) {
    for (const auto& [use, other] : first.buffers) {
      const std::vector<Write>& now = all_.bad_flow.sources(*use);
      const std::vector<Write>& before = all_.good_flow.sources(*other);
      if (now.empty() || before.empty() || !now.back().step->is_launch()) continue;
      StepResult& writer = all_.judged_of(*now.back().step);
      const auto due = all_.in_bad.find(before.back().step);
      const bool copied = !first.step->is_launch();
      if (copied && !all_.result_of(now.back()).counterpart) {
        writer.blame = fmt::format(
            "no step of the good run matches what it wrote to {}, which differs when {} takes it",
            buffer_words(now.back().use->label), mention(*first.step));
      } else if (writer.counterpart && due != all_.in_bad.end() &&
                 due->second->number < writer.step->number &&
                 (copied || first.step->kernel->symbol == first.counterpart->kernel->symbol)) {
        writer.blame = fmt::format(
            "it overwrote {}, which {} then reads; in the good run that still holds what {} wrote",
            buffer_words(now.back().use->label), mention(*first.step), mention(*due->second));
      }
    }
  }

  Comparison& all_;
  const BufferHints& hints_;
  const diff::Rules& rules_;
  diff::History history_;
  std::map<bool, Index> pictures_;
  Index divergences_ = 0;
  double any_drift_ = 0;
  double array_drift_ = 0;  ///< The largest drift of what has been copied to a CUDA array.
};

}  // namespace

Comparison::Comparison(const Capture& good_run, const Capture& bad_run)
    : good(good_run), bad(bad_run), good_flow(good), bad_flow(bad) {
  const auto pairs = align(good_flow, bad_flow);
  for (const Step& step : bad.steps) {
    const Step* counterpart = pairs.contains(&step) ? pairs.at(&step) : nullptr;
    steps.push_back({&step, counterpart});
    if (counterpart) in_bad[counterpart] = &step;
  }
}

const BufferResult& Comparison::result_of(const Write& write) const {
  return *std::ranges::find(steps[write.step - bad.steps.data()].results, write.use,
                            &BufferResult::use);
}

void judge_steps(Comparison& all, const BufferHints& hints, const diff::Rules& rules,
                 const Monitor& monitor) {
  StepJudge judge(all, hints, rules);
  for (std::size_t i = 0; i < all.steps.size(); ++i) {
    const Monitor part =
        monitor.part(static_cast<double>(i), static_cast<double>(all.steps.size()));
    part.report(0);
    judge.judge(all.steps[i], part);
  }
  judge.conclude();
}

}  // namespace lockstep::capture
