#pragma once

#include <algorithm>
#include <utility>

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// The least and the greatest finite value, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(const Array& array, const Monitor& monitor = {});

/// The histogram of the input's finite values, over their own range.
struct FiniteHistogram {
  double low = 0;
  double high = 0;
  double scale = 0;
  Shape counts;

  explicit FiniteHistogram(const HostTask& task);

  [[nodiscard]] Index bin_of(double value) const {
    return scale == 0 ? 0
                      : std::min(static_cast<Index>((value - low) * scale), std::ssize(counts) - 1);
  }
};

}  // namespace lockstep::cpu
