#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// A value from `low` to `high` falls in bin (value - low) scale, or else in the last.
struct Bins {
  Index count;
  double low;
  double high;
  double scale;
};

void count_values(const void* in, DType type, Index size, Bins bins, Tally* counts);

}  // namespace lockstep::gpu
