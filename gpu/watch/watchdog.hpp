#pragma once

#include <list>
#include <mutex>

#include "gpu/watch/journal.hpp"

namespace lockstep::watch {

/// Keeps track of work that the watcher has stopped waiting for, since it may itself wait for the
/// program. Its thread ends the process if a launch, or the watcher itself, takes beyond the
/// timeout.
class Watchdog {
 public:
  explicit Watchdog(Journal& journal);

  /// Notes that a stream of the current context has unfinished work. If that is a launch which must
  /// end, `step` is its number and `since` its start; otherwise `step` is 0.
  void let_go(CUstream stream, StepNumber step, double since);

  /// Whether all of that work has finished. A launch that has failed is written to the journal.
  bool is_idle();

  void remove_all(CUcontext context);

  /// Says that the watcher is working on a step and has made progress; 0 says that it has left.
  void work_on(StepNumber step, std::int64_t kernel = 0);

  [[noreturn]] void give_up(StepNumber step, const char* event);

 private:
  struct Unfinished {
    CUevent event;
    CUcontext context;
    StepNumber step;
    double since;
    bool finished = false;
  };

  bool has_finished(Unfinished& work);
  void patrol();

  Journal& journal_;
  std::mutex mutex_;
  std::list<Unfinished> unfinished_;
  bool blamed_ = false;  ///< After a failure, all later work gives the same error.
  std::atomic<StepNumber> step_ = 0;
  std::atomic<std::int64_t> kernel_ = 0;
  std::atomic<double> since_ = 0;
};

/// Set while a thread makes the watcher's own calls, whose callbacks are ignored.
inline thread_local bool in_watcher = false;

}  // namespace lockstep::watch
