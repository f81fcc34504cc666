#include "app/interrupt.hpp"

#include <csignal>

#include <pthread.h>

#include "core/base/stopwatch.hpp"

namespace lockstep {
namespace {

constexpr int wake_up = SIGUSR2;

void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
}

}  // namespace

Interrupt::Interrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, wake_up}) sigaddset(&signals, signal);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup's choice is kept.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ,
              SIG_IGN);  // A file over the size limit is then a write error like any other.

  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the statuses of children would be lost.

  listener_ = std::jthread([this, signals](const std::stop_token& finished) {
    const std::stop_callback wake(finished,
                                  [self = pthread_self()] { pthread_kill(self, wake_up); });
    int signal = 0;
    Stopwatch since_first;
    while (sigwait(&signals, &signal) == 0 && !finished.stop_requested()) {
      if (signal == wake_up) continue;
      // An impatient double press still gets the clean-up; a later one ends a call that is stuck.
      if (signal_ != 0 && since_first.seconds() > 2) die_of(signal);
      if (signal_.exchange(signal) == 0) since_first = {};
      source_.request_stop();
    }
  });
}

bool Interrupt::by_ctrl_c() const { return signal_ == SIGINT; }

void Interrupt::pass_on() const {
  if (signal_ != 0) die_of(signal_);
}

}  // namespace lockstep
