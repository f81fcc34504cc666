#pragma once

#include "core/verify/capture/flow.hpp"
#include "core/verify/capture/values.hpp"

namespace lockstep::capture {

/// One buffer of one step.
struct Output {
  const Flow& flow;
  const Step& step;
  const Use& use;
  bool by_sample =
      false;  ///< Its sample is enough, as after a divergence that it would only inherit.
};

struct OutputVerdict {
  StageReport report;
  bool lacks_data = false;  ///< The bits differ, and the values are not in both captures.
  bool reordered = false;   ///< It diverges, but holds the same values in another order.
  bool cancelled = false;   ///< It diverges, but by no more than a sum whose terms cancel may.
  bool real = false;        ///< The values are floats.
};

/// Judges what the same step did to the same buffer in two runs.
OutputVerdict judge_output(const Output& good, const Output& bad, const BufferHints& hints,
                           const diff::Rules& rules, diff::History& history,
                           const Monitor& monitor);

/// The good and the bad array that `judge_output` would judge, even if their bits are the same.
/// There are none if the values were not kept, or do not line up. A sample's axis is "sample".
std::optional<std::array<Array, 2>> arrays_of(const Output& good, const Output& bad,
                                              const BufferHints& hints, const Monitor& monitor);

}  // namespace lockstep::capture
