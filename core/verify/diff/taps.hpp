#pragma once

#include <string>
#include <vector>

#include "core/verify/diff/arrays.hpp"

namespace lockstep::diff {

struct Tap {
  std::string name;
  Source array;
};

/// The arrays that one run of a program saved, in order.
struct TapSeries {
  BackendInfo origin;
  std::vector<Tap> taps;
  bool replayed = false;  ///< The run was a replay, in which each step got a good run's arrays.

  /// The tap of that name and occurrence, counting from 0; null if there is none.
  [[nodiscard]] const Source* find(const std::string& name, Index occurrence) const;
};

/// Compares each tap with the good run's tap of the same name and occurrence.
Report compare_taps(const TapSeries& good, const TapSeries& bad,
                    const std::vector<TapSeries>& also_good, const Rules& rules,
                    const Monitor& monitor);

/// Compares two arrays. Axes of length one are ignored, since some formats drop them.
Report compare_arrays(const BackendInfo& good_origin, const BackendInfo& bad_origin, Pair pair,
                      const Rules& rules, const Monitor& monitor);

}  // namespace lockstep::diff
