#pragma once

#include <optional>
#include <vector>

#include "core/verify/compare/judge.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep {

/// The judgement of the output that fared worst.
struct OutputJudgement {
  Judgement judgement;
  std::size_t output = 0;

  [[nodiscard]] bool is_worse_than(const OutputJudgement& other) const;
};

/// What a stage should give, and how far from that each output may lie.
struct Expectation {
  std::vector<Array> outputs;
  std::vector<Limit> limits;
  /// If this is set, the limits are tighter than they may be, and this is how the result that they
  /// were made for passes them. No other result may be held to them.
  std::optional<OutputJudgement> provisional;
};

/// The precision whose rounding is excused: the lower of the two sides'.
Precision judged_precision(const StageCase& work, const Sides& sides);

/// A side that takes an input in a narrower type never sees more of it, so neither may the other.
/// Returns whether any was converted.
bool narrow_inputs(StageCase& work, const Sides& sides);

/// `first_run` stands in for the outputs that the reference does not give. It may be empty if the
/// reference gives them all. Of a slab, only the first output is expected, without its overlap.
/// Given a built-in stage's `result`, it does no more work than that result needs to pass.
Expectation expect(const StageCase& work, std::vector<Array> reference,
                   const std::vector<Array>& first_run, std::optional<double> tolerance,
                   const Sides& sides, const Monitor& monitor,
                   const std::vector<Array>* result = nullptr);

OutputJudgement judge_outputs(const StageDeclaration& stage, const std::vector<Array>& outputs,
                              const Expectation& expected);

}  // namespace lockstep
