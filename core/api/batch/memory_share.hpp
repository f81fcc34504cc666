#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "core/base/index.hpp"
#include "core/base/monitor.hpp"

namespace lockstep::batch {

/// The host's memory, as the items in hand share it. Any thread may use it.
class MemoryShare {
 public:
  /// Bytes that are given back when the last copy of this goes, which is before the share does.
  using Grant = std::shared_ptr<void>;

  explicit MemoryShare(Index bytes) : total_(bytes), free_(bytes) {}

  /// Gives nothing if fewer bytes are free, or if an item waits.
  Grant try_take(Index bytes);

  /// Waits its turn for that many bytes, or for all if there are fewer. Throws Cancelled.
  Grant take(Index bytes, const std::stop_token& stop);

 private:
  Grant grant(Index bytes);

  Index total_;
  Index free_;
  std::list<Index> waiting_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
};

}  // namespace lockstep::batch
