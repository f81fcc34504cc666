#pragma once

#include <algorithm>
#include <vector>

#include "core/array/dtype.hpp"

namespace lockstep {

/// The value of rank floor(share * n) among n values, for a share below 1; 0 if there are none. A
/// share of 0.5 gives the upper median.
inline double value_at_rank(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace lockstep
