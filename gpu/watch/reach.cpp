#include "gpu/watch/reach.hpp"

#include <algorithm>
#include <cstring>

namespace lockstep::watch {
namespace {

/// The GPU reads pinned memory over the bus, so only small blocks of it are followed.
constexpr Bytes most_pinned = Bytes{64} << 20U;

class ReachFinder {
 public:
  ReachFinder(const Launch& launch, Memory& memory) : launch_(launch), memory_(memory) {}

  void follow_arguments(const Textures& textures) {
    const std::optional<CodeFacts>& code = launch_.kernel->code;
    const bool textured = !code || code->reads_textures;
    const std::vector<Parameter>& parameters = launch_.kernel->parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& [offset, size, kind, element] = parameters[i];
      if (kind == Parameter::Kind::number) continue;
      for (std::size_t at = (offset + 7) / 8 * 8; at + 8 <= offset + size; at += 8) {
        Address value = 0;
        std::memcpy(&value, &launch_.arguments[at], sizeof value);
        const bool typed = kind == Parameter::Kind::pointer;
        if (const auto texture = textures.textures.find(value);
            textured && !typed && texture != textures.textures.end()) {
          reach_.textures.emplace_back(at, texture->second);
          add(texture->second.memory(), "*");
        } else if (add(value,
                       std::to_string(i + 1) + (size > 8 ? "+" + std::to_string(at - offset) : ""),
                       element)) {
          reach_.pointers.push_back(at);
        } else if (is_known_to_driver(value) && !memory_.is_own(value)) {
          throw Obstacle("unreachable");
        } else if (typed ? value != 0 : is_pageable(value)) {
          if (size == 8) note_adrift(element);
          if (size > 8) reach_.on_the_host.push_back(value);
        }
      }
    }
    for (const Address variable : launch_.kernel->variables) {
      if (const Block* block = memory_.find(variable)) add(variable, block->symbol);
    }
  }

  void follow_memory(const PointerFinder& pointers_in) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (std::size_t i = 0; i < reach_.blocks.size(); ++i) {
      std::optional<std::vector<Address>> pointers = pointers_in(*reach_.blocks[i]);
      if (!pointers) {
        pointers.emplace();
        for (const Block* block : memory_.all(launch_.kernel->context)) {
          if (block->kind != Block::Kind::pinned && block->kind != Block::Kind::foreign)
            pointers->push_back(block->range.begin);
        }
      }
      for (const Address pointer : *pointers) {
        const Block* block = memory_.find(pointer);
        reach_.indirect = reach_.indirect || block;
        if (block && !anchors_.contains(block)) add(block->range.begin, "*");
      }
    }
  }

  Reach finish() && {
    for (Block* block : reach_.blocks) {
      std::map<Address, Region>& regions = anchors_.at(block);
      Address begin = block->range.begin;
      for (auto next = regions.begin(); next != regions.end();) {
        Region region = next->second;
        const Address end = ++next == regions.end() ? block->range.end : next->first;
        region.range = {std::exchange(begin, end), end};
        reach_.regions.push_back(region);
      }
      if (block->guard == 0) continue;
      Region guard = reach_.regions.back();
      guard.range = {block->range.end, block->with_guard().end};
      guard.is_guard = true;
      reach_.regions.push_back(guard);
    }
    return std::move(reach_);
  }

 private:
  void note_adrift(const Element& element) {
    reach_.adrift = true;
    launch_.kernel->strays = launch_.kernel->strays || !element.constant;
  }

  bool add(Address pointer, std::string label, const Element& element = {}) {
    Block* block = memory_.find(pointer);
    if (!block) return false;
    if (block->kind == Block::Kind::pinned && block->range.size() > most_pinned)
      throw Obstacle("host memory");
    if (block->kind == Block::Kind::foreign ||
        (!block->is_shared() && block->context != launch_.kernel->context))
      throw Obstacle("unreachable");
    if (!anchors_.contains(block)) reach_.blocks.push_back(block);
    // A pointer to an array's end starts no region.
    const bool inside = block->range.holds(pointer);
    // It may also lie just before the next allocation.
    if (pointer > block->range.end && element.type != Type::unknown) note_adrift(element);
    if (!inside && anchors_.contains(block)) return true;
    const Address anchor = inside ? pointer : block->range.begin;
    const auto [entry, is_new] =
        anchors_[block].try_emplace(anchor, Region{block, {}, anchor, std::move(label), element});
    Element& known = entry->second.element;
    const bool constant = known.constant && element.constant;
    if (known.type == Type::unknown) known = element;
    known.constant = constant;
    return true;
  }

  const Launch& launch_;
  Memory& memory_;
  Reach reach_;
  std::map<const Block*, std::map<Address, Region>> anchors_;
};

}  // namespace

Reach reach_of(const Launch& launch, Memory& memory, const Textures& textures,
               const PointerFinder& pointers_in) {
  ReachFinder finder(launch, memory);
  finder.follow_arguments(textures);
  finder.follow_memory(pointers_in);
  return std::move(finder).finish();
}

Reach direct_reach(const Launch& launch, Memory& memory, const Textures& textures) {
  return reach_of(launch, memory, textures, [](const Block&) { return std::vector<Address>(); });
}

void follow_heap(const Launch& launch, Memory& memory, const Textures& textures) {
  const std::optional<CodeFacts>& code = launch.kernel->code;
  const bool allocates = code && code->allocates;
  if (!allocates && !memory.has_heap) return;
  const Reach reach = direct_reach(launch, memory, textures);
  if (!allocates && std::ranges::none_of(reach.blocks, &Block::leads_to_heap)) return;
  for (Block* block : reach.blocks) block->leads_to_heap = memory.has_heap = true;
}

std::optional<std::vector<Address>> find_pointers(Device& device, const Block& block) {
  if (device.scan({{block.range.begin, block.range.size()}}).front().totals.pointers == 0)
    return std::vector<Address>();
  return device.pointers_in(block.range);
}

bool writes_surfaces(const Kernel& kernel, const Textures& textures) {
  return kernel.code && kernel.code->has_ptx ? kernel.code->writes_surfaces
                                             : !textures.surfaces.empty();
}

void require_repeatable(const Launch& launch, const Reach& reach, const Textures& textures) {
  const std::optional<CodeFacts>& code = launch.kernel->code;
  if (!code) throw Obstacle("code");
  if (code->has_effects) throw Obstacle("effects");
  if (launch.kernel->strays || std::ranges::any_of(reach.blocks, &Block::leads_to_heap))
    throw Obstacle("unreachable");
  if (writes_surfaces(*launch.kernel, textures)) throw Obstacle("unreachable");
}

StrayWatch::StrayWatch(Device& device, Memory& memory, const Launch& launch, const Reach& reach)
    : device_(device), kernel_(launch.kernel) {
  std::vector<bool> inside;
  inside.reserve(reach.regions.size());
  for (const Region& region : reach.regions)
    inside.push_back(region.anchor != region.block->range.begin);
  if (kernel_->surveyed.size() >= 4 || !kernel_->surveyed.insert(inside).second) return;
  for (const Block* block : surveyed_blocks(memory, kernel_->context)) {
    if (std::ranges::count(reach.blocks, block) > 0) continue;
    spans_.push_back({block->range.begin, block->with_guard().size()});
    managed_.push_back(block->is_shared());
  }
  before_ = device.scan(spans_);
}

StrayWatch::Found StrayWatch::look() const {
  Found found = Found::nothing;
  const std::vector<Summary> after = device_.scan(spans_);
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (after[i].totals.whole_print != before_[i].totals.whole_print)
      found = std::max(found, managed_[i] ? Found::in_managed_memory : Found::on_the_device);
  }
  kernel_->strays = kernel_->strays || found != Found::nothing;
  return found;
}

std::vector<Block*> surveyed_blocks(Memory& memory, CUcontext context) {
  // More than this takes too long to read for each new kernel. Managed memory may have to move
  // first.
  std::array<Bytes, 2> left{Bytes{4} << 30U, Bytes{256} << 20U};
  std::vector<Block*> blocks = memory.all(context);
  std::erase_if(blocks, [&](const Block* block) {
    Bytes& room = left.at(block->is_shared());
    if (block->kind == Block::Kind::pinned || !is_readable(*block) || block->range.size() > room)
      return true;
    room -= block->range.size();
    return false;
  });
  return blocks;
}

}  // namespace lockstep::watch
