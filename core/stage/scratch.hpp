#pragma once

#include <algorithm>
#include <limits>

#include "core/array/dtype.hpp"

namespace lockstep {

/// The bytes that a stage's CPU code takes beside its inputs and outputs, in float32. `--memory`
/// rests on them, and tests/memory holds them to the measured peak.
struct Scratch {
  Index shared = 0;
  Index per_thread = 0;
  Index most_threads = std::numeric_limits<Index>::max();  ///< That it has work for.
};

/// For Fourier transforms of lines of up to that length, beside `arrays` bytes of whole arrays.
/// The tables are Bluestein's at worst, and a thread holds 16 lines twice over.
constexpr Scratch transform_scratch(Index length, Index arrays) {
  return {.shared = arrays + 120 * length, .per_thread = 256 * length};
}

}  // namespace lockstep
