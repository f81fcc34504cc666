#include "gpu/stage/inspection.hpp"

#include <array>

namespace lockstep::gpu {

DeviceMemory Inspection::guarded(const std::string& name, Index bytes) {
  // A long stage frees scratch as it goes, and must not run out of memory for being checked.
  blocks_.remove_if([&](const Block& block) {
    if (block.whole.use_count() > 1) return false;
    examine(block);
    return true;
  });
  const Block& block = blocks_.emplace_back(Block{name,
                                                  allocate(bytes + 2 * guard_bytes),
                                                  bytes,
                                                  checks_.value_or(Checks{}).guard_of(made_++),
                                                  {}});
  std::byte* inner = static_cast<std::byte*>(block.whole.get()) + guard_bytes;
  fill_with(block.whole.get(), guard_bytes, block.guard);
  fill_with(inner + bytes, guard_bytes, block.guard);
  return {block.whole, inner};
}

DeviceMemory Inspection::input(const std::string& name, const DeviceMemory& original, Index bytes) {
  if (!checks_) return original;
  DeviceMemory copy = guarded(name, bytes);
  copy_on_device(copy.get(), original.get(), bytes);
  blocks_.back().original = original;
  return copy;
}

DeviceMemory Inspection::blank(const std::string& name, Index bytes, Poison Checks::* which) {
  if (!checks_) return allocate(bytes);
  const Poison word = *checks_.*which;
  DeviceMemory memory = guarded(name, bytes);
  fill_with(memory.get(), bytes, word);
  return memory;
}

DeviceMemory Inspection::scratch(Index bytes) {
  DeviceMemory memory = blank("scratch", bytes, &Checks::scratch);
  poison_shared_memory();
  return memory;
}

void Inspection::poison_shared_memory() const {
  if (checks_) fill_shared_memory(checks_->shared);
}

void Inspection::examine(const Block& block) {
  constexpr std::array places{Fault::Place::before, Fault::Place::after, Fault::Place::input};
  std::array<ChangedBytes, places.size()> found{};
  const DeviceMemory memory = allocate(sizeof found);
  auto* damage = static_cast<ChangedBytes*>(memory.get());
  fill_with(damage, sizeof found, 0);
  const std::byte* inner = static_cast<const std::byte*>(block.whole.get()) + guard_bytes;
  find_damage(block.whole.get(), guard_bytes, nullptr, block.guard, damage);
  find_damage(inner + block.bytes, guard_bytes, nullptr, block.guard, damage + 1);
  if (block.original) find_damage(inner, block.bytes, block.original.get(), 0, damage + 2);
  copy_to_host(found.data(), damage, sizeof found);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (found[i].bytes == 0) continue;
    faults_.push_back({places[i], block.name, static_cast<Index>(found[i].bytes),
                       static_cast<Index>(~found[i].first_complement)});
  }
}

std::vector<Fault> Inspection::faults() {
  for (const Block& block : blocks_) examine(block);
  blocks_.clear();
  return faults_;
}

}  // namespace lockstep::gpu
