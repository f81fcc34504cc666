#include "core/execute/cache.hpp"

#include <numeric>

#include <unistd.h>

namespace lockstep::execute {

Index usual_memory_limit() { return sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE); }

Cache::Entry Cache::find(const std::string& name, const std::optional<Box>& box) {
  auto best = entries_.end();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const CacheEntry& held = **entry;
    if (held.name != name || !contains(held.box, box.value_or(whole_box(held.whole)))) continue;
    if (best == entries_.end() || held.bytes() < (*best)->bytes()) best = entry;
  }
  if (best == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, best);
  return entries_.front();
}

Cache::Entry Cache::add(CacheEntry held) {
  Entry entry = std::make_shared<CacheEntry>(std::move(held));
  if (entry->bytes() <= limit_) entries_.push_front(entry);
  set_limit(limit_);
  return entry;
}

void Cache::set_limit(Index limit) {
  constexpr std::size_t most = 256;  // Each may hold a file descriptor, of a usual 1,024.
  limit_ = limit;
  while (entries_.size() > most || bytes() > limit_) entries_.pop_back();
}

void Cache::drop_handles() {
  for (const Entry& entry : entries_) entry->handle.reset();
  entries_.remove_if([](const Entry& entry) { return !entry->array; });
}

Index Cache::bytes() const {
  return std::accumulate(entries_.begin(), entries_.end(), Index{0},
                         [](Index sum, const Entry& entry) { return sum + entry->bytes(); });
}

}  // namespace lockstep::execute
