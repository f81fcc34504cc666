#include "core/api/batch/memory_share.hpp"

#include <algorithm>

namespace lockstep::batch {

MemoryShare::Grant MemoryShare::try_take(Index bytes) {
  const std::scoped_lock lock(mutex_);
  return waiting_.empty() && bytes <= free_ ? grant(bytes) : nullptr;
}

MemoryShare::Grant MemoryShare::take(Index bytes, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto turn = waiting_.insert(waiting_.end(), std::min(bytes, total_));
  const bool given =
      changed_.wait(lock, stop, [&] { return turn == waiting_.begin() && *turn <= free_; });
  waiting_.erase(turn);
  changed_.notify_all();
  if (!given) throw Cancelled();
  return grant(std::min(bytes, total_));
}

MemoryShare::Grant MemoryShare::grant(Index bytes) {
  free_ -= bytes;
  return {this, [this, bytes](void*) {
            const std::scoped_lock lock(mutex_);
            free_ += bytes;
            changed_.notify_all();
          }};
}

}  // namespace lockstep::batch
