#include "core/api/local/session.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::api {

std::unique_ptr<GuestBackend> Session::open(const Venue& venue) const {
  if (!venue.gpu) return open_cpu_(venue.precision);
  return load_cuda_backend({.ordinal = *venue.gpu, .stream = venue.stream}, installation_);
}

// Plans have work areas, so no two streams may share a backend.
Session::Lease::Lease(Session& session, const Venue& venue) : session_(session) {
  constexpr std::size_t most_idle = 48;  // PyTorch has 32 streams of the usual priority.
  const std::thread::id thread =
      venue.stream == per_thread_stream ? std::this_thread::get_id() : std::thread::id();
  std::list<Slot> oldest;
  {
    const std::scoped_lock lock(session.mutex_);
    std::list<Slot>& idle = session.idle_;
    const auto found = std::ranges::find_if(
        idle, [&](const Slot& slot) { return slot.venue == venue && slot.thread == thread; });
    if (found != idle.end()) {
      slot_.splice(slot_.end(), idle, found);
    } else if (idle.size() >= most_idle) {
      oldest.splice(oldest.end(), idle, std::prev(idle.end()));
    }
  }
  close(std::move(oldest), false);
  if (slot_.empty()) slot_.push_back({venue, thread, session.open(venue)});
  visit_ = backend().enter();
}

Session::Lease::~Lease() {
  visit_.reset();
  const std::scoped_lock lock(session_.mutex_);
  session_.idle_.splice(session_.idle_.begin(), slot_);
}

void Session::close(std::list<Slot> slots, bool release) {
  for (Slot& slot : slots) {
    const std::shared_ptr<void> visit = slot.backend->enter();
    if (release) slot.backend->release_memory();
    slot.backend.reset();
  }
}

void Session::defer(PendingWork work) {
  const std::scoped_lock lock(mutex_);
  pending_.push_back(std::move(work));
}

void Session::collect(const Context& context, bool wait) {
  while (true) {
    PendingWork work;  // What it holds is let go of outside the lock.
    {
      const std::scoped_lock lock(mutex_);
      if (pending_.empty() || !(wait || pending_.front().completion->is_done())) return;
      work = std::move(pending_.front());
      pending_.pop_front();
    }
    if (wait || work.warnings) work.completion->wait();
    if (work.warnings) context.warn(work.stage, work.warnings());
  }
}

void Session::release_memory(const Context& context) {
  collect(context, true);
  std::list<Slot> idle;
  {
    const std::scoped_lock lock(mutex_);
    idle.swap(idle_);
  }
  close(std::move(idle), true);
}

}  // namespace lockstep::api
