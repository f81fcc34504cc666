#include "core/backend/worker/heartbeat.hpp"

#include <condition_variable>
#include <ctime>

#include "core/backend/worker/channel.hpp"

namespace lockstep {

Heartbeat::Heartbeat(const Backend& backend, std::function<void(const protocol::Progress&)> send)
    : send_(std::move(send)),
      watcher_([this, &backend](const std::stop_token& ended) { watch(backend, ended); }) {}

Monitor Heartbeat::monitor(const std::stop_token& stop) {
  const auto report = [this](double fraction) {
    const std::scoped_lock lock(mutex_);
    latest_.fraction = fraction;
    send_if_due();
  };
  const auto tell = [this](const std::string& status) {
    const std::scoped_lock lock(mutex_);
    latest_.status = status;
  };
  return {stop, report, {}, tell};
}

void Heartbeat::send_if_due() {
  if (since_sent_.seconds() < 0.05) return;
  send_(latest_);
  since_sent_ = {};
}

void Heartbeat::watch(const Backend& backend, const std::stop_token& ended) try {
  constexpr std::chrono::milliseconds interval(100);
  constexpr std::clock_t working = CLOCKS_PER_SEC / 250;  // Idle threads take far less than 4 ms.
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  for (std::clock_t before = std::clock(); !ended.stop_requested();) {
    never.wait_for(lock, ended, interval, [] { return false; });
    const std::clock_t now = std::clock();
    if (now - std::exchange(before, now) >= working && backend.is_in_bounded_work()) send_if_due();
  }
} catch (const ChannelClosed&) {
  return;  // The worker's reading thread sees the closed channel too, and cancels the call.
}

}  // namespace lockstep
