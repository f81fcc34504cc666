#pragma once

#include <optional>
#include <vector>

#include "core/array/source.hpp"
#include "core/verify/compare/report.hpp"

namespace lockstep::diff {

/// What the arrays before one in its series say about how far it may be off.
struct History {
  double drift = 0;       ///< The largest relative L2 error of those that did not diverge.
  Index largest = 0;      ///< The most elements that one had.
  Index last_size = 0;    ///< Of the one just before,
  double last_error = 0;  ///< and its largest error, unless it diverged.
};

struct Pair {
  Source good;
  Source bad;
  std::vector<Source> also_good;  ///< From further known-good runs.
};

struct Rules {
  bool require_identical = false;
  std::optional<double> tolerance;  ///< A fraction of the good array's largest magnitude.
  bool snapshots = false;
};

/// Judges two arrays with no reference to run (docs/taps.md), a block at a time, and adds them to
/// the history. The report has no id yet.
StageReport judge_pair(Pair pair, const Rules& rules, History& history, const Monitor& monitor);

/// Whether elements can be set side by side.
bool comparable(const ArraySpec& a, const ArraySpec& b);

/// The report on a result that cannot be set beside its counterpart.
StageReport reshaped(const ArraySpec& now, const ArraySpec& before);

}  // namespace lockstep::diff
