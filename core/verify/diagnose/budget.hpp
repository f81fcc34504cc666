#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

#include "core/base/stopwatch.hpp"

namespace lockstep::diagnose {

/// The time that experiments share.
class Budget {
 public:
  /// `user` is the token with which the user cancels.
  Budget(double seconds, const std::stop_token& user)
      : seconds_(seconds), timer_([this, user](const std::stop_token& ended) {
          const std::stop_callback on_cancel(user, [this] { stop_.request_stop(); });
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(
              lock, ended, std::chrono::duration<double>(seconds_), [] { return false; });
          stop_.request_stop();
        }) {}

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] double left() const { return seconds_ - stopwatch_.seconds(); }
  /// It asks for a stop once the time is up, or the user cancels.
  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }

 private:
  double seconds_;
  Stopwatch stopwatch_;
  std::stop_source stop_;
  std::jthread timer_;
};

}  // namespace lockstep::diagnose
