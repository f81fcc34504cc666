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

bool Watchdog::is_idle() {
  const std::lock_guard lock(mutex_);
  while (!unfinished_.empty()) {
    const Unfinished& work = unfinished_.front();
    const CUresult status = CU_TRY(cuEventQuery, work.event);
    if (status == CUDA_ERROR_NOT_READY) return false;
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_DEINITIALIZED && work.step != 0)
      journal_.write("failure", {{"step", work.step}, {"failure", describe(status)}});
    CU_TRY(cuEventDestroy, work.event);
    unfinished_.pop_front();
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
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (const StepNumber step = step_; step != 0 && seconds_now() - since_ > 2 * timeout + 60)
      give_up(step, "stuck");
    const std::lock_guard lock(mutex_);
    for (Unfinished& work : unfinished_) {
      if (work.step == 0 || work.since == 0) continue;
      // In the default mode, a query would spoil a graph that another thread is capturing.
      CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
      CU_TRY(cuThreadExchangeStreamCaptureMode, &mode);
      const CUresult status = CU_TRY(cuEventQuery, work.event);
      if (status == CUDA_ERROR_NOT_READY && seconds_now() - work.since > timeout)
        give_up(work.step, "hang");
      if (status == CUDA_ERROR_NOT_READY) continue;
      if (status != CUDA_SUCCESS && status != CUDA_ERROR_DEINITIALIZED)
        journal_.write("failure", {{"step", work.step}, {"failure", describe(status)}});
      work.step = 0;
    }
  }
}

}  // namespace lockstep::watch
