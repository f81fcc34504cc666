#pragma once

#include <list>
#include <optional>
#include <string>

#include "core/array/piece.hpp"
#include "core/stage/backend.hpp"

namespace lockstep::execute {

/// Part of a value: in the worker, on the host, or in both.
struct CacheEntry {
  std::string name;
  ArraySpec whole;
  Box box;
  Handle handle;
  std::optional<Array> array;

  [[nodiscard]] Index bytes() const { return crop(whole, box).bytes(); }
};

/// A quarter of the host's memory, in bytes.
Index usual_memory_limit();

/// Forgets what was used longest ago, to stay within a number of bytes.
class Cache {
 public:
  using Entry = std::shared_ptr<CacheEntry>;

  explicit Cache(Index limit) : limit_(limit) {}

  /// The smallest entry that covers the box, or with no box the whole array; null if there is none.
  Entry find(const std::string& name, const std::optional<Box>& box);

  Entry add(CacheEntry held);
  void set_limit(Index limit);
  void clear() { entries_.clear(); }

  /// Drops the handles into the worker, which must happen before it ends.
  void drop_handles();

  [[nodiscard]] Index limit() const { return limit_; }
  [[nodiscard]] Index bytes() const;

 private:
  Index limit_;
  std::list<Entry> entries_;  ///< The most recently used comes first.
};

}  // namespace lockstep::execute
