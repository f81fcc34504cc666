#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/stage/backend.hpp"

namespace lockstep {

/// A CUDA stream's handle, as DLPack numbers them.
using StreamId = std::uintptr_t;
constexpr StreamId legacy_stream = 1;
constexpr StreamId per_thread_stream = 2;

/// The end of the work that has been queued on a stream so far.
class Completion {
 public:
  virtual ~Completion() = default;

  /// Work that failed is done too, and `wait` then throws StageFailure.
  [[nodiscard]] virtual bool is_done() const = 0;
  virtual void wait() const = 0;
  /// Makes another stream's later work wait for it, without holding up the host.
  virtual void precede(StreamId stream) const = 0;
};

/// What a backend has worked out from a call's parameters and further inputs, such as a projector's
/// geometry on the GPU. It serves every later call that differs only in its first input's values.
struct Prepared {
  std::mutex mutex;
  std::shared_ptr<const void> value;
};

/// What the caller of a guest backend provides for a call.
struct Provisions {
  /// Where each output should go. A backend may put it elsewhere, and must if this is null.
  std::vector<void*> destinations;
  Prepared* prepared = nullptr;
};

struct QueuedResult : CallResult {
  /// If this is set, it gives the counts once the work is complete.
  std::function<Counts()> late_counts;
};

/// A backend that can run inside another program, on that program's memory. If it was opened on a
/// stream, it queues its work there and waits only where the host has to see a value.
class GuestBackend : public Backend {
 public:
  /// Makes the backend's GPU and stream the thread's own, until the result is destroyed. All other
  /// methods, and the end of any handle, need that.
  [[nodiscard]] virtual std::shared_ptr<void> enter() { return {}; }

  /// The elements must stay as they are until the work that reads them is complete.
  virtual Handle borrow(const ArraySpec& spec, const void* elements) = 0;
  /// Uninitialised memory, which any thread may let go of, even after the backend.
  virtual std::shared_ptr<void> lend(Index bytes) = 0;
  /// Copies an array's elements, unless they are there already.
  virtual void deliver(const Handle& array, void* destination) = 0;

  virtual QueuedResult queue(const Call& call, const Handles& inputs, const Provisions& provisions,
                             const Monitor& monitor) = 0;

  /// Null if all work is complete, as it always is on the host.
  virtual std::shared_ptr<const Completion> mark() { return {}; }

  /// Drops its plans, and gives the memory that is not in use back to the driver.
  virtual void release_memory() {}
};

}  // namespace lockstep
