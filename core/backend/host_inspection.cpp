#include "core/backend/host_inspection.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace lockstep {
namespace {

using Page = std::array<std::byte, 1024>;

/// A poison's bytes from an offset on.
Page page_of(Poison word, Index offset) {
  std::array<Poison, sizeof(Page) / sizeof word> words{};
  words.fill(std::rotr(word, 8 * static_cast<int>(offset & 3)));
  return std::bit_cast<Page>(words);
}

bool is_intact(std::span<const std::byte> guard, Index offset, Poison word) {
  const Page page = page_of(word, offset);
  for (std::size_t at = 0; at < guard.size(); at += page.size()) {
    if (std::memcmp(&guard[at], page.data(), page.size()) != 0) return false;
  }
  return true;
}

/// Fills `bytes`, which begins `offset` bytes from its buffer's start, with a poison.
void fill(std::span<std::byte> bytes, Index offset, Poison word) {
  const Page page = page_of(word, offset);
#pragma omp parallel for if (bytes.size() > 1U << 22U)
  for (std::size_t at = 0; at < bytes.size(); at += page.size()) {
    std::memcpy(&bytes[at], page.data(), std::min(page.size(), bytes.size() - at));
  }
}

template <class Expected>
void look_for_changes(std::span<const std::byte> bytes, Expected expected, Fault fault,
                      std::vector<Fault>& faults) {
  for (Index i = std::ssize(bytes) - 1; i >= 0; --i) {
    if (bytes[i] == expected(i)) continue;
    ++fault.bytes;
    fault.first = i;
  }
  if (fault.bytes > 0) faults.push_back(std::move(fault));
}

}  // namespace

void fill_with(const Array& array, Poison word) { fill(array.memory().bytes(), 0, word); }

Array HostInspection::guarded(const std::string& name, const ArraySpec& spec, Poison guard) {
  const Index size = spec.bytes();
  const Memory whole(size + 2 * guard_bytes_);
  fill(whole.bytes().first(guard_bytes_), 0, guard);
  fill(whole.bytes().last(guard_bytes_), size, guard);
  blocks_.push_back({name, whole, guard, std::nullopt});
  return {spec, whole.slice(guard_bytes_, size)};
}

Array HostInspection::input(const std::string& name, const Array& array) {
  if (!checks_) return array;
  Array copy = guarded(name, array.spec(), checks_->guard_of(blocks_.size()));
  copy_elements(array, copy);
  blocks_.back().original = array;
  return copy;
}

Array HostInspection::blank(const std::string& name, const ArraySpec& spec,
                            Poison Checks::* which) {
  if (!checks_) return Array(spec);
  Array array = guarded(name, spec, checks_->guard_of(blocks_.size()));
  fill_with(array, *checks_.*which);
  return array;
}

std::vector<Fault> HostInspection::faults() const {
  std::vector<Fault> faults;
  for (const Block& block : blocks_) {
    const auto whole = block.whole.bytes();
    const auto inner = whole.subspan(guard_bytes_, whole.size() - 2 * guard_bytes_);
    const auto guard_from = [&](Index offset) {
      return [&block, offset](Index i) { return std::byte{poison_byte(block.guard, offset + i)}; };
    };
    if (!is_intact(whole.first(guard_bytes_), 0, block.guard))
      look_for_changes(whole.first(guard_bytes_), guard_from(0), {Fault::Place::before, block.name},
                       faults);
    if (!is_intact(whole.last(guard_bytes_), std::ssize(inner), block.guard))
      look_for_changes(whole.last(guard_bytes_), guard_from(std::ssize(inner)),
                       {Fault::Place::after, block.name}, faults);
    if (!block.original) continue;
    const auto original = block.original->memory().bytes();
    if (std::memcmp(inner.data(), original.data(), inner.size()) == 0) continue;
    look_for_changes(
        inner, [&](Index i) { return original[i]; }, {Fault::Place::input, block.name}, faults);
  }
  return faults;
}

std::vector<Array> HostInspection::release(std::vector<Array> arrays) const {
  if (!checks_) return arrays;
  for (Array& array : arrays) {
    const Array plain(array.spec());
    copy_elements(array, plain);
    array = plain;
  }
  return arrays;
}

}  // namespace lockstep
