#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/execute/run.hpp"
#include "core/execute/schedule.hpp"
#include "core/stage/staging_buffer.hpp"

namespace lockstep::execute {

/// What a stage has taken and counted, over some slabs.
struct StageTotals {
  double seconds = 0;
  Counts counts;
  std::string compiler;

  void add(const StageTotals& more);
};

/// What a step took and counted on the slab for that range of its pass.
StageTotals totals_of(const Step& step, const CallStats& run, const Slab& slab, Range range);

/// The totals of each stage, by its id.
using TotalsByStage = std::map<std::string, StageTotals>;

/// What a pass reads from and writes to.
struct PassHooks {
  /// The arrays by key. Only one thread reads them at a time.
  const Sources& sources;

  /// Takes one array for each name that the pass keeps. Several threads may call it at once.
  std::function<void(Range, const std::vector<Portions>&, const TotalsByStage&)> keep;

  Inspector inspect;

  /// Gets ready to keep a slab, while it is computed.
  std::function<void(Range)> prepare = [](Range) {};
};

/// A worker, and its staging buffers if it has any.
struct WorkerSlot {
  Backend& worker;
  std::shared_ptr<StagingBuffer> upload = worker.open_staging_buffer();
  std::shared_ptr<StagingBuffer> download = upload ? worker.open_staging_buffer() : nullptr;
};

/// Does the ranges in slabs, which the workers take as they come free. While one is computed, the
/// worker's next is read and sent, and its last is fetched and written. If a worker's memory
/// runs out, slabs get thinner, and at last it gets them one at a time.
void run_pass(const Job& job, const Pass& pass, const std::vector<Range>& ranges,
              const std::vector<WorkerSlot>& slots, const PassHooks& hooks, const Monitor& monitor);

/// What the finished ranges leave of those from 0 to `length`.
std::vector<Range> remainder(Index length, std::vector<Range> finished);

/// One of `count` equal parts of the ranges.
std::vector<Range> share_of(const std::vector<Range>& ranges, Index part, Index count);

}  // namespace lockstep::execute
