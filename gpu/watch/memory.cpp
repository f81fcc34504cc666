#include "gpu/watch/memory.hpp"

#include <algorithm>

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

namespace lockstep::watch {

Block& Memory::add(Block block) {
  if (const Block* earlier = find(block.range.begin)) blocks_.erase(earlier->range.begin);
  blocks_.erase(blocks_.lower_bound(block.range.begin), blocks_.lower_bound(block.range.end));
  block.id = ++added_;
  clusters_.reset();
  const Address begin = block.range.begin;
  return blocks_[begin] = std::move(block);
}

void Memory::map(const Range& range, CUcontext context) {
  Range joined = range;
  for (const Address neighbour : {range.begin - 1, range.begin, range.end}) {
    const Block* block = find(neighbour);
    if (block && mapped_.contains(block->range.begin)) joined.include(block->range);
  }
  mapped_.erase(mapped_.lower_bound(joined.begin), mapped_.lower_bound(joined.end));
  mapped_[joined.begin] = joined.end;
  add({.range = joined, .context = context});
}

void Memory::unmap(const Range& range) {
  const Block* block = find(range.begin);
  if (!block) return;
  const Range whole = block->range;
  CUcontext context = block->context;
  mapped_.erase(whole.begin);
  remove(whole.begin);
  for (const Range& rest : {Range{whole.begin, range.begin}, Range{range.end, whole.end}}) {
    if (!rest.empty()) map(rest, context);
  }
}

void Memory::remove(Address begin) {
  if (blocks_.erase(begin) > 0) clusters_.reset();
}

void Memory::remove_all(CUcontext context) {
  std::erase_if(blocks_, [context](const auto& entry) { return entry.second.context == context; });
  clusters_.reset();
}

Block* Memory::find(Address address) {
  auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return nullptr;
  Block& block = (--next)->second;
  return block.with_guard().holds(address) ? &block : nullptr;
}

std::vector<Block*> Memory::all(CUcontext context) {
  std::vector<Block*> found;
  for (auto& [begin, block] : blocks_) {
    if (block.context == context) found.push_back(&block);
  }
  return found;
}

void Memory::forget_contents() {
  for (auto& [begin, block] : blocks_) {
    block.fresh = block.shadow_is_current = block.journalled = false;
    block.writer = {};
  }
}

const Clusters& Memory::clusters() {
  if (clusters_) return *clusters_;
  std::vector<Range> joined;
  for (Bytes gap = Bytes{1} << 21U; joined.empty() || joined.size() > most_clusters; gap *= 8) {
    joined = {Range{}};
    for (const auto& [begin, block] : blocks_) {
      if (!joined.back().empty() && begin > joined.back().end + gap) joined.emplace_back();
      joined.back().include(block.range);
    }
  }
  Clusters& made = clusters_.emplace();
  for (std::size_t i = 0; i < most_clusters; ++i) {
    const Range& range = joined[std::min(i, joined.size() - 1)];
    made.begin[i] = range.begin;
    made.end[i] = range.end;
  }
  return made;
}

bool is_readable(const Block& block) {
  return block.is_shared() ||
         (block.context == current_context() && block.kind != Block::Kind::foreign);
}

bool is_pageable(Address address) {
  unsigned char resident = 0;
  const Address page = address / getpagesize() * getpagesize();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (address >> 32U == 0 || mincore(reinterpret_cast<void*>(page), 1, &resident) != 0)
    return false;
  CUdevice device = 0;
  int can = 0;
  CU(cuCtxGetDevice, &device);
  CU(cuDeviceGetAttribute, &can, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
  return can != 0;
}

std::string host_bytes_at(const std::vector<Address>& addresses) {
  constexpr std::size_t length = 256;
  constexpr Address stack_size = 1U << 20U;
  std::string bytes(length * addresses.size(), '\0');
  const auto here = reinterpret_cast<Address>(&bytes);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    if (addresses[i] + stack_size - here < 2 * stack_size) continue;
    const iovec to{&bytes[length * i], length};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec from{reinterpret_cast<void*>(addresses[i]), length};
    process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  }
  return bytes;
}

bool is_known_to_driver(Address address) {
  if (address >> 32U == 0 || address >> 48U != 0) return false;
  unsigned type = 0;
  return CU_TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
         CUDA_SUCCESS;
}

}  // namespace lockstep::watch
