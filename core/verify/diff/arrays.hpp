#pragma once

#include <optional>
#include <vector>

#include "core/array/source.hpp"
#include "core/verify/compare/report.hpp"

namespace lockstep::diff {

/// What the earlier arrays of a series say about how large an error the next may have.
struct History {
  double drift = 0;       ///< The largest relative L2 error of the arrays that did not diverge.
  Index largest = 0;      ///< The size of the largest array, in elements.
  Index last_size = 0;    ///< The size of the previous array.
  double last_error = 0;  ///< The previous array's largest error; 0 if it diverged.
};

/// The same array from a known-good run and from the run in question.
struct Pair {
  Source good;
  Source bad;
  std::vector<Source> also_good;  ///< The same array from further known-good runs.
};

struct Rules {
  bool require_identical = false;
  std::optional<double> tolerance;  ///< Relative to the good array's largest magnitude.
  bool snapshots = false;
};

/// Compares two arrays a block at a time, with no reference to run (docs/taps.md), and adds the
/// result to the history. The caller must set the report's id.
StageReport judge_pair(Pair pair, const Rules& rules, History& history, const Monitor& monitor);

/// Whether two arrays can be compared element by element.
bool comparable(const ArraySpec& a, const ArraySpec& b);

/// The report on a result whose shape does not match its counterpart's.
StageReport reshaped(const ArraySpec& now, const ArraySpec& before);

}  // namespace lockstep::diff
