#include "core/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include <omp.h>

namespace lockstep {

Index thread_count() { return omp_get_max_threads(); }

void parallel_for(Index count, const Monitor& monitor, const std::function<void(Index)>& body) {
  std::atomic<bool> stopped = false;
  std::exception_ptr error;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    if (stopped) continue;
    try {
      if (omp_get_thread_num() == 0) {
        monitor.report(static_cast<double>(i) / static_cast<double>(count));
      }
      monitor.check();
      body(i);
    } catch (...) {  // An exception may not leave an OpenMP region.
      if (!stopped.exchange(true)) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

void parallel_ranges(Index count, Index grain, const Monitor& monitor,
                     const std::function<void(Range)>& body) {
  parallel_for((count + grain - 1) / grain, monitor,
               [&](Index run) { body({run * grain, std::min(count, (run + 1) * grain)}); });
}

}  // namespace lockstep
