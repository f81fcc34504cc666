#include "gpu/watch/watchdog.hpp"

#include <csignal>
#include <thread>

#include <unistd.h>

#include "gpu/watch/device.hpp"

namespace lockstep::watch {

Watchdog::Watchdog(Journal& journal) : journal_(journal) {
  // The thread inherits the mask, and so takes none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([this] { patrol(); }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Watchdog::let_go(CUstream stream, StepNumber step, double since) {
  Unfinished work{nullptr, nullptr, step, since};
  CU(cuCtxGetCurrent, &work.context);
  CU(cuEventCreate, &work.event, CU_EVENT_DISABLE_TIMING);
  CU(cuEventRecord, work.event, stream);
  const std::lock_guard lock(mutex_);
  unfinished_.push_back(work);
}

bool Watchdog::has_finished(Unfinished& work) {
  if (work.finished) return true;
  const CUresult status = CU_TRY(cuEventQuery, work.event);
  if (status == CUDA_ERROR_NOT_READY) return false;
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_DEINITIALIZED && work.step != 0 &&
      !std::exchange(blamed_, true))
    journal_.write("failure", {{"step", work.step}, {"failure", describe(status)}});
  return work.finished = true;
}

bool Watchdog::is_idle() {
  const std::lock_guard lock(mutex_);
  while (!unfinished_.empty()) {
    if (!has_finished(unfinished_.front())) return false;
    CU_TRY(cuEventDestroy, unfinished_.front().event);
    unfinished_.pop_front();
    if (!unfinished_.empty()) unfinished_.front().since = seconds_now();
  }
  return true;
}

void Watchdog::remove_all(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(unfinished_, [context](const Unfinished& work) { return work.context == context; });
}

void Watchdog::work_on(StepNumber step, std::int64_t kernel) {
  kernel_ = kernel;
  since_ = seconds_now();
  step_ = step;
}

void Watchdog::give_up(StepNumber step, const char* event) {
  journal_.write(event, {{"step", step}, {"kernel", kernel_.load()}});
  kill(getpid(), SIGKILL);
  std::abort();
}

void Watchdog::patrol() {
  in_watcher = true;
  const double timeout = journal_.settings().timeout;
  while (true) {
    const double before = seconds_now();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    // The time for which the process was stopped, as by Ctrl-Z or a debugger, does not count.
    if (const double paused = seconds_now() - before; paused > 1) {
      since_ = seconds_now();
      const std::lock_guard lock(mutex_);
      for (Unfinished& work : unfinished_) work.since += paused;
    }
    if (const StepNumber step = step_; step != 0 && seconds_now() - since_ > 2 * timeout + 60)
      give_up(step, "stuck");
    const std::lock_guard lock(mutex_);
    // Later work may be queued behind the first that is unfinished, so only that one is timed.
    for (auto work = unfinished_.begin(); work != unfinished_.end(); ++work) {
      if (work->finished) continue;
      // In the default mode, a query would spoil a graph that another thread is capturing.
      CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
      CU_TRY(cuThreadExchangeStreamCaptureMode, &mode);
      if (!has_finished(*work)) {
        if (work->step != 0 && seconds_now() - work->since > timeout) give_up(work->step, "hang");
        break;
      }
      if (std::next(work) != unfinished_.end()) std::next(work)->since = seconds_now();
    }
  }
}

}  // namespace lockstep::watch
