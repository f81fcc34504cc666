#pragma once

#include <functional>

#include "core/base/index.hpp"
#include "core/base/monitor.hpp"

/// Compiles a function for AVX2 and AVX-512 too. With contraction off, all versions give the same
/// bits.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define LOCKSTEP_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default"), gnu::flatten]]
#else
#define LOCKSTEP_VECTORISED
#endif

namespace lockstep {

/// The number of threads that the parallel loops use.
Index thread_count();

/// Runs body(0) to body(count - 1) on all cores, with progress and cancellation. No result may
/// depend on which thread ran what.
void parallel_for(Index count, const Monitor& monitor, const std::function<void(Index)>& body);

/// A parallel loop over cheap items, which are handed out in runs of `grain`.
void parallel_ranges(Index count, Index grain, const Monitor& monitor,
                     const std::function<void(Range)>& body);

}  // namespace lockstep
