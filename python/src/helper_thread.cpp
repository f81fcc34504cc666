#include "python/src/helper_thread.hpp"

#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <pthread.h>

namespace lockstep::python {
namespace {

struct Helper {
  std::condition_variable wake;
  std::function<void()> work;
  std::function<void()> done;
};

struct Helpers {
  std::mutex mutex;
  std::vector<Helper*> idle;
};

/// They are never destroyed, since their threads wait until the process ends.
Helpers*& helpers() {
  static Helpers* all = [] {
    pthread_atfork(nullptr, nullptr, [] { helpers() = new Helpers; });
    return new Helpers;
  }();
  return all;
}

[[noreturn]] void serve(Helpers& all, std::function<void()> work, std::function<void()> done) {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  Helper self;
  while (true) {
    work();
    std::unique_lock lock(all.mutex);
    all.idle.push_back(&self);
    lock.unlock();
    done();
    lock.lock();
    self.wake.wait(lock, [&] { return self.work != nullptr; });
    work = std::exchange(self.work, nullptr);
    done = std::exchange(self.done, nullptr);
  }
}

}  // namespace

void start_on_helper(std::function<void()> work, std::function<void()> done) {
  Helpers& all = *helpers();
  const std::scoped_lock lock(all.mutex);
  if (all.idle.empty())
    return std::thread(serve, std::ref(all), std::move(work), std::move(done)).detach();
  Helper& helper = *all.idle.back();
  all.idle.pop_back();
  helper.work = std::move(work);
  helper.done = std::move(done);
  helper.wake.notify_one();
}

}  // namespace lockstep::python
