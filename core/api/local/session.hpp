#pragma once

#include <compare>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "core/api/context.hpp"
#include "core/stage/guest.hpp"

// Stages that run inside the caller's process, on its own arrays.
namespace lockstep::api {

/// Where such a stage runs.
struct Venue {
  std::optional<int> gpu;  ///< The GPU's ordinal; none for the CPU.
  StreamId stream = legacy_stream;
  Precision precision = Precision::float32;  ///< That of the CPU: `cpu` or `cpu64`.

  bool operator==(const Venue&) const = default;
};

/// Work that was queued on a GPU, and what is left to do once it is complete.
struct PendingWork {
  std::shared_ptr<const Completion> completion;
  std::vector<std::shared_ptr<void>> held;  ///< Owners of memory that it reads or writes.
  std::string stage;
  std::function<Names()> warnings;
};

/// The backends of a process, with their plans. Any thread may use it.
class Session {
  struct Slot {
    Venue venue;
    std::thread::id thread;  ///< Set only for the stream that each thread has of its own.
    std::unique_ptr<GuestBackend> backend;
  };

 public:
  using CpuOpener = std::function<std::unique_ptr<GuestBackend>(Precision)>;

  Session(Installation installation, CpuOpener open_cpu)
      : installation_(std::move(installation)), open_cpu_(std::move(open_cpu)) {}

  /// The sole use of a backend, on the thread that makes this. Throws Unavailable.
  class Lease {
   public:
    Lease(Session& session, const Venue& venue);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    [[nodiscard]] GuestBackend& backend() const { return *slot_.front().backend; }

   private:
    Session& session_;
    std::list<Slot> slot_;
    std::shared_ptr<void> visit_;
  };

  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] std::unique_ptr<GuestBackend> open(const Venue& venue) const;

  void defer(PendingWork work);
  /// Gives the warnings of the work that is complete, and lets go of what it held.
  void collect(const Context& context, bool wait);

  /// Waits for all work, and frees the plans and the pools of the backends that are not in use.
  void release_memory(const Context& context);

 private:
  static void close(std::list<Slot> slots, bool release);

  Installation installation_;
  CpuOpener open_cpu_;
  std::mutex mutex_;
  std::list<Slot> idle_;  ///< The last to be used comes first.
  std::deque<PendingWork> pending_;
};

}  // namespace lockstep::api
