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
  bool replayed = false;  ///< Each step was given a good run's arrays.

  /// The one after `occurrence` others of its name; null if there is none.
  [[nodiscard]] const Source* find(const std::string& name, Index occurrence) const;
};

/// Sets each tap beside the good run's of the same name and occurrence.
Report compare_taps(const TapSeries& good, const TapSeries& bad,
                    const std::vector<TapSeries>& also_good, const Rules& rules,
                    const Monitor& monitor);

/// Axes of length one, which some formats drop, do not count.
Report compare_arrays(const BackendInfo& good_origin, const BackendInfo& bad_origin, Pair pair,
                      const Rules& rules, const Monitor& monitor);

}  // namespace lockstep::diff
