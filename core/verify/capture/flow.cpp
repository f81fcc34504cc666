#include "core/verify/capture/flow.hpp"

#include <algorithm>
#include <set>

namespace lockstep::capture {
namespace {

constexpr std::size_t most_live_writes = 512;

void overlay(std::string& bytes, const Addresses& window, const Addresses& place,
             const std::function<std::string()>& read) {
  const Addresses common = window.within(place);
  if (common.empty()) return;
  const std::string values = read();
  if (std::ssize(values) == place.size())
    values.copy(&bytes[common.begin - window.begin], common.size(), common.begin - place.begin);
}

}  // namespace

Flow::Flow(const Capture& capture) : capture_(capture) {
  std::set<BlockKey> pools;
  for (const Step& step : capture.steps) {
    if (!step.unjudged.empty()) first_unseen_ = std::min(first_unseen_, step.number);
    for (const Use& use : step.uses) {
      if (step.is_launch() && use.anchor != use.allocation.begin)
        pools.insert({step.process, use.block});
      Index& end = allocations_[use.allocation.begin];
      end = std::max(end, use.allocation.end);
    }
  }
  std::map<BlockKey, std::vector<Write>> live;
  for (const Step& step : capture.steps) {
    for (const Use& use : step.uses) {
      const BlockKey key{step.process, use.block};
      if (use.label != "destination") link(step, use, live[key], pools.contains(key));
    }
    for (const Use& use : step.uses) {
      if (!step.writes(use)) continue;
      const BlockKey key{step.process, use.block};
      std::vector<Write>& writes = live[key];
      std::erase_if(writes, [&](const Write& old) { return use.extent.covers(old.use->extent); });
      if (writes.size() == most_live_writes) {
        writes.erase(writes.begin());
        first_forgotten_.emplace(key, step.number);
      }
      writes.push_back(writes_[key].emplace_back(Write{&step, &use}));
    }
  }
}

void Flow::link(const Step& step, const Use& use, const std::vector<Write>& live, bool pooled) {
  std::vector<Write>& sources = sources_[&use];
  for (const Write& write : live) {
    const Addresses& extent = write.use->extent;
    if (!extent.within(use.range).empty()) within_reach_[&use].push_back(write);
    const bool reached = step.is_launch() && pooled
                             ? extent.holds(use.anchor) || write.use->anchor == use.anchor
                             : !extent.within(use.range).empty();
    if (!reached) continue;
    // A launch may have overwritten the values, or updated them. The first is likelier if they have
    // been read already, or were of another size.
    const Index common = extent.within(use.extent).size();
    if (step.is_launch() && common > 0 &&
        (readers_.contains(write.use) ||
         (pooled && 2 * common < std::max(extent.size(), use.extent.size()))))
      continue;
    if (pooled && step.is_launch()) {
      std::erase_if(sources, [&](const Write& older) {
        return extent.holds(use.anchor) && 2 * extent.size() > older.use->extent.size();
      });
    }
    sources.push_back(write);
  }
  for (const Write& write : sources) readers_[write.use].push_back(&step);
}

const std::vector<Write>& Flow::sources(const Use& use) const {
  static const std::vector<Write> none;
  const auto found = sources_.find(&use);
  return found == sources_.end() ? none : found->second;
}

const std::vector<Write>& Flow::within_reach(const Use& use) const {
  const auto found = within_reach_.find(&use);
  return found == within_reach_.end() ? sources(use) : found->second;
}

const std::vector<const Step*>& Flow::readers(const Use& use) const {
  static const std::vector<const Step*> none;
  const auto found = readers_.find(&use);
  return found == readers_.end() ? none : found->second;
}

std::optional<std::string> Flow::before(const Step& step, const Use& use,
                                        const Addresses& window) const {
  auto base = capture_.contents.upper_bound({step.process, use.block, step.number});
  if (!step.inputs_kept || !use.allocation.covers(window) || base == capture_.contents.begin())
    return std::nullopt;
  const auto& [process, block, since] = (--base)->first;
  if (process != step.process || block != use.block) return std::nullopt;

  static const std::vector<Write> none;
  const auto found = writes_.find({process, block});
  const std::vector<Write>& writes = found == writes_.end() ? none : found->second;
  const auto number = [](const Write& write) { return write.step->number; };
  const auto end = std::ranges::lower_bound(writes, step.number, {}, number);
  auto first = end;
  bool covered = false;
  while (!covered && first != writes.begin() && number(*std::prev(first)) >= since)
    covered = (--first)->use->extent.covers(window);
  std::string bytes(window.size(), '\0');
  if (!covered) overlay(bytes, window, use.allocation, [&] { return base->second.read(); });
  for (; first != end; ++first)
    overlay(bytes, window, first->use->extent, [&] { return first->use->values(); });
  return bytes;
}

std::optional<std::string> Flow::after(const Step& step, const Use& use,
                                       const Addresses& window) const {
  std::optional<std::string> bytes =
      use.extent.covers(window) ? std::string(window.size(), '\0') : before(step, use, window);
  for (const Use& other : step.uses) {
    if (!bytes || other.block != use.block || other.extent.within(window).empty()) continue;
    if (!other.has_values()) return std::nullopt;
    overlay(*bytes, window, other.extent, [&] { return other.values(); });
  }
  return bytes;
}

bool Flow::knows_all_sources(const Step& step, const Use& use) const {
  const auto forgotten = first_forgotten_.find({step.process, use.block});
  return is_whole(step) && !sources(use).empty() &&
         (forgotten == first_forgotten_.end() || step.number < forgotten->second);
}

bool Flow::is_address(Index value) const {
  const auto next = allocations_.upper_bound(value);
  return next != allocations_.begin() && value <= std::prev(next)->second;
}

}  // namespace lockstep::capture
