#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace lockstep {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, so that destructors remove partial
/// files and end workers. Make it before any other thread, as threads inherit its signal mask.
class Interrupt {
 public:
  Interrupt();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

  /// If a signal came, dies of it now: a shell leaves its loop only for a program that does.
  void pass_on() const;

  [[nodiscard]] bool by_ctrl_c() const;

 private:
  std::stop_source source_;
  std::atomic<int> signal_ = 0;
  std::jthread listener_;
};

}  // namespace lockstep
