#pragma once

#include <algorithm>
#include <limits>

#include "core/array/dtype.hpp"

namespace lockstep {

/// The bytes that a stage's CPU code needs besides its inputs and outputs, in float32. `--memory`
/// relies on these figures, and tests/memory checks them against the measured peak.
struct Scratch {
  Index shared = 0;
  Index per_thread = 0;
  /// The stage has no work for more threads than this.
  Index most_threads = std::numeric_limits<Index>::max();
};

/// The scratch of FFTs along lines of up to `length` samples, plus `arrays` bytes of whole arrays.
/// The tables are at worst those of Bluestein's algorithm, and a thread holds two copies of 16
/// lines.
constexpr Scratch transform_scratch(Index length, Index arrays) {
  return {.shared = arrays + 120 * length, .per_thread = 256 * length};
}

}  // namespace lockstep
