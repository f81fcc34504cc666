#pragma once

#include <algorithm>
#include <vector>

#include "core/array/dtype.hpp"

namespace lockstep {

/// The value that has that share of them, under 1, before it in rising order; 0 if there is none.
/// At 0.5 it is the upper median.
inline double at_share(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace lockstep
