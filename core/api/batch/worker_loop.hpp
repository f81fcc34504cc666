#pragma once

#include "core/api/batch/memory_share.hpp"
#include "core/api/batch/queue.hpp"

namespace lockstep::batch {

/// What the workers of one process share.
struct Work {
  const api::Context& context;
  const BatchRequest& request;
  const std::vector<Item>& items;
  Queue& queue;
  /// Each item is scheduled for all of the limit, as `run` would schedule it, so its bits do not
  /// depend on what runs beside it. It waits until its share of that is free.
  execute::MemoryLimit limit;
  MemoryShare memory{limit.bytes};
};

/// Runs items on a worker until the queue has no more, and replaces the worker as need be.
void run_items(Work& work, std::shared_ptr<Backend> worker);

}  // namespace lockstep::batch
