#pragma once

#include "core/execute/streaming.hpp"

namespace lockstep::io {

/// Runs a job in memory if it fits and has one worker, and otherwise in slabs.
/// `on_stage` hears of each stage as soon as it is complete.
Delivery execute(const Order& order, const stream::WorkerPool& pool, Outputs& outputs,
                 const Observer& observer, const std::function<void(const StageRun&)>& on_stage);

}  // namespace lockstep::io
