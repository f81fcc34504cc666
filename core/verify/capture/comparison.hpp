#pragma once

#include "core/verify/capture/output.hpp"

namespace lockstep::capture {

/// What is known of one buffer that a step of the bad run wrote, or should have.
struct BufferResult {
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

struct StepResult {
  const Step* step = nullptr;
  const Step* counterpart = nullptr;
  std::map<const Use*, const Use*> buffers;
  std::vector<BufferResult> results;
  std::string blame;  ///< Why it is at fault, though its own results do not show it.

  [[nodiscard]] bool was_compared() const {
    return counterpart && (step->is_launch() || !step->uses.empty()) && step->unjudged.empty() &&
           counterpart->unjudged.empty() && step->failure.empty() && counterpart->failure.empty();
  }
  [[nodiscard]] Verdict effect() const {
    Verdict worst = Verdict::identical;
    for (const BufferResult& result : results) worst = std::max(worst, result.effect);
    return worst;
  }
};

/// Two runs, lined up. They must outlive it.
struct Comparison {
  Comparison(const Capture& good_run, const Capture& bad_run);

  StepResult& judged_of(const Step& step) { return steps[&step - bad.steps.data()]; }
  [[nodiscard]] const BufferResult& result_of(const Write& write) const;

  const Capture& good;
  const Capture& bad;
  Flow good_flow;
  Flow bad_flow;
  std::vector<StepResult> steps;  ///< One for each step of the bad run.
  std::map<const Step*, const Step*> in_bad;
};

/// Judges each step's buffers in order, and then finds out backwards which differences matter.
void judge_steps(Comparison& all, const BufferHints& hints, const diff::Rules& rules,
                 const Monitor& monitor);

}  // namespace lockstep::capture
