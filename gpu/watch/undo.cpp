#include "gpu/watch/undo.hpp"

#include <algorithm>

namespace lockstep::watch {

void Undo::save(const Block& block) {
  if (!saved_.contains(&block) && block.kind != Block::Kind::constant &&
      block.kind != Block::Kind::pinned && block.kind != Block::Kind::foreign)
    saved_.emplace(&block, device_.copy_of(block.with_guard()));
}

void Undo::prepare(const Launch& launch) {
  Kernel& kernel = *launch.kernel;
  if (kernel.strays || kernel.cooperates) throw Obstacle("graph");
  const Reach reach = reach_of(launch, memory_, textures_, [this](const Block& block) {
    return find_pointers(device_, block);
  });
  require_repeatable(launch, reach, textures_);
  if (std::ranges::count(reach.blocks, Block::Kind::pinned, &Block::kind) > 0 ||
      (!reach.on_the_host.empty() && !kernel.spares_the_host))
    throw Obstacle("host memory");
  for (const Block* block : reach.blocks) save(*block);
  if (std::exchange(kernel.undone, true)) return;
  // A kernel's first launch may show that it writes beyond its reach.
  for (const Block* block : surveyed_blocks(memory_, kernel.context)) save(*block);
}

bool Undo::prepare(const Transfer& transfer) {
  if (transfer.from && transfer.from->place == Rows::Place::host &&
      std::ranges::any_of(skipped_,
                          [&](const Range& range) { return range.overlaps(transfer.from->range); }))
    throw Obstacle("graph");
  if (transfer.from && transfer.to.place == Rows::Place::host) {
    skipped_.push_back(transfer.to.range);
    return false;
  }
  const Block* block =
      transfer.to.place == Rows::Place::device ? memory_.find(transfer.to.range.begin) : nullptr;
  if (!block || !is_readable(*block) || block->kind == Block::Kind::pinned ||
      block->kind == Block::Kind::constant)
    throw Obstacle("graph");
  save(*block);
  return true;
}

void Undo::restore() {
  for (const auto& [block, mirror] : saved_) {
    const Range range = block->with_guard();
    device_.copy(range.begin, mirror.of(range.begin), range.size());
  }
  device_.finish();
}

}  // namespace lockstep::watch
