#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "core/backend/worker/protocol.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

/// Tells the client that a call is under way, whenever the stage reports progress and while it uses
/// the CPU for BoundedWork. A stage that is deadlocked or stopped uses no CPU, and so falls silent.
class Heartbeat {
 public:
  Heartbeat(const Backend& backend, std::function<void(const protocol::Progress&)> send);

  /// The monitor to give to the call. It must not outlive the heartbeat.
  [[nodiscard]] Monitor monitor(const std::stop_token& stop);

 private:
  void watch(const Backend& backend, const std::stop_token& ended);
  void send_if_due();

  std::function<void(const protocol::Progress&)> send_;
  std::mutex mutex_;
  protocol::Progress latest_;
  Stopwatch since_sent_;
  std::jthread watcher_;
};

}  // namespace lockstep
