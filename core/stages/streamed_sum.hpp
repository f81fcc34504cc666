#pragma once

#include <algorithm>
#include <numeric>

#include "core/base/parallel.hpp"
#include "core/stages/stream.hpp"

namespace lockstep {

/// The sum of `term(i)` from 0 to `count`, in a fixed order. A term may touch a few of the arrays
/// that the stream keeps on the host.
template <class Term>
double streamed_sum(const StreamedCall& stream, Index count, Term term) {
  constexpr Index grain = Index{1} << 12;
  const Index batch = std::max<Index>(1, stream.host_room / 32 / grain) * grain;
  std::vector<double> sums((count + grain - 1) / grain);
  for (Index first = 0; first < count; first += batch) {
    parallel_ranges(std::min(batch, count - first), grain, {stream.monitor.stop}, [&](Range run) {
      double own = 0;
      for (Index i = first + run.from; i < first + run.to; ++i) own += term(i);
      sums[(first + run.from) / grain] = own;
    });
    stream.release();
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Calls `body(i)` in the same way.
template <class Body>
void streamed_loop(const StreamedCall& stream, Index count, Body body) {
  streamed_sum(stream, count, [&](Index i) {
    body(i);
    return 0.0;
  });
}

}  // namespace lockstep
