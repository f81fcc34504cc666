#include "gpu/watch/suspects.hpp"

#include <algorithm>

namespace lockstep::watch {
namespace {

Count print_of(Device& device, const Suspect& suspect) {
  return device.scan({{suspect.range.begin, suspect.range.size()}}).front().totals.whole_print;
}

/// The parts of a block's suspects that a copy of those rows takes.
std::vector<Suspect> suspects_in(Device& device, const Block& block, const Rows& rows) {
  std::vector<Suspect> taken;
  if (block.suspects.empty()) return taken;
  const Range read = extent_of(
      device.scan({rows.span(Span::Mark::changed, block.twin)}).front().totals, rows.range.begin);
  for (const Suspect& suspect : block.suspects) {
    if (suspect.range.overlaps(read)) taken.push_back({suspect.range.within(read), suspect.origin});
  }
  return taken;
}

void note_overwritten(Block& block, const Range& range) {
  for (Suspect& suspect : block.suspects) suspect.print.reset();
  std::erase_if(block.suspects, [&](const Suspect& suspect) {
    return suspect.range.begin >= range.begin && suspect.range.end <= range.end;
  });
}

/// The origin of the suspect that lies nearest after one of the launch's pointers.
StepNumber likeliest_origin(const Reach& reach) {
  std::pair<Bytes, StepNumber> nearest{~Bytes{0}, 0};
  for (const Region& region : reach.regions) {
    for (const Suspect& suspect : region.block->suspects) {
      if (!suspect.range.overlaps(region.range)) continue;
      nearest = std::min(
          nearest, {std::max(suspect.range.begin, region.anchor) - region.anchor, suspect.origin});
    }
  }
  return nearest.second;
}

}  // namespace

void Suspects::take(Rerun& rerun, const Difference& difference) {
  Block& block = *rerun.reach().regions[difference.region].block;
  Device& device = rerun.device();
  if (!block.twin) {
    block.twin = device.mirror(block.range);
    device.copy(block.twin.of(block.range.begin), rerun.result(block).of(block.range.begin),
                block.range.size());
  }
  Contrast task = difference.contrast;
  task.twin = block.twin.of(task.actual);
  device.contrast(task, difference.width);
}

void Suspects::add(Rerun& rerun, const std::vector<Difference>& differences, StepNumber origin) {
  for (const Difference& difference : differences) {
    Block& block = *rerun.reach().regions[difference.region].block;
    if (block.suspects.empty()) block.twin = {};
    take(rerun, difference);
    block.suspects.push_back({difference.range(), origin});
  }
  open_.insert(origin);
}

bool Suspects::concern(const Launch& launch) {
  if (open_.empty()) return false;
  const Reach reach = direct_reach(launch, shared_.memory, shared_.textures);
  return std::ranges::any_of(reach.blocks,
                             [](const Block* block) { return !block->suspects.empty(); });
}

void Suspects::follow(Rerun& rerun, StepNumber step) {
  const Reach& reach = rerun.reach();
  const StepNumber origin = likeliest_origin(reach);
  if (origin == 0) return;
  rerun.test_steadiness();
  rerun.rewind();
  std::map<const Block*, std::vector<Suspect>> earlier;
  for (Block* block : reach.blocks) {
    for (const Suspect& suspect : block->suspects) rerun.put(*block, suspect.range, block->twin);
    earlier[block] = std::exchange(block->suspects, {});
    block->twin = {};
  }
  std::vector<StepNumber> seen_by_host;
  for (const Difference& difference : rerun.run(0)) {
    Block& block = *reach.regions[difference.region].block;
    take(rerun, difference);
    Range explained;
    for (const Suspect& suspect : earlier[&block]) {
      const Range rest = suspect.range.within(difference.range());
      if (rest.empty()) continue;
      block.suspects.push_back({rest, suspect.origin});
      explained.include(rest);
    }
    if (explained.size() < difference.range().size())
      block.suspects.push_back({difference.range(), origin});
    if (block.is_shared()) seen_by_host.push_back(block.suspects.back().origin);
  }
  rerun.forget_steadiness();
  for (const StepNumber seen : seen_by_host) settle(seen, "reached", step);
}

void Suspects::follow(Device& device, const Transfer& transfer, StepNumber step) {
  const auto block_of = [&](const Rows& rows) {
    Block* block =
        rows.place == Rows::Place::device ? shared_.memory.find(rows.range.begin) : nullptr;
    return block && is_readable(*block) ? block : nullptr;
  };
  const Rows from = transfer.from.value_or(Rows{});
  const Range& to = transfer.to.range;
  const Block* source = block_of(from);
  Block* target = block_of(transfer.to);
  const std::vector<Suspect> moved =
      source ? suspects_in(device, *source, from) : std::vector<Suspect>();
  const bool plain =
      source && target && !target->is_shared() && from.pitch == 0 && transfer.to.pitch == 0;
  if (plain && !moved.empty()) {
    if (target->suspects.empty()) target->twin = device.copy_of(target->range);
    device.copy(target->twin.of(to.begin), source->twin.of(from.range.begin), to.size());
  } else if (target && !target->suspects.empty()) {
    device.copy(target->twin.of(to.begin), to.begin, to.size());
  }
  device.finish();
  if (target) note_overwritten(*target, to);
  const bool to_host = transfer.to.place == Rows::Place::host || (target && target->is_shared());
  const char* const event = to_host ? "reached" : "lost";
  const Address shift = to.begin - from.range.begin;
  for (const auto& [range, origin, print] : moved) {
    if (plain) target->suspects.push_back({{range.begin + shift, range.end + shift}, origin});
    if (!plain) settle(origin, event, step);
  }
}

void Suspects::settle(StepNumber origin, const char* event, StepNumber step) {
  if (open_.contains(origin)) shared_.journal.write(event, {{"step", origin}, {"by", step}});
  dismiss(origin);
}

void Suspects::dismiss(StepNumber origin) {
  if (open_.erase(origin) == 0) return;
  for (Block* block : shared_.memory.all(current_context())) {
    std::erase_if(block->suspects,
                  [=](const Suspect& suspect) { return suspect.origin == origin; });
    if (block->suspects.empty()) block->twin = {};
  }
}

void Suspects::lose_track(const Launch* launch) {
  if (open_.empty()) return;
  in_doubt_ = true;
  std::optional<Reach> reach;
  try {
    if (launch) reach = direct_reach(*launch, shared_.memory, shared_.textures);
  } catch (const Obstacle&) {  // NOLINT(bugprone-empty-catch): it may have read any of them.
  }
  for (const Block* block : shared_.memory.all(current_context())) {
    for (const Suspect& suspect : block->suspects) {
      // In a pool, what lies far beyond a pointer is another array.
      const auto leads_there = [&](const Region& region) {
        return region.range.overlaps(suspect.range) &&
               (region.range.size() == block->range.size() ||
                suspect.range.begin < region.anchor + suspect.range.size());
      };
      if ((!reach || std::ranges::any_of(reach->regions, leads_there)) &&
          lost_.insert(suspect.origin).second)
        shared_.journal.write("lost", {{"step", suspect.origin}});
    }
  }
}

void Suspects::drop_overwritten(Device& device) {
  if (!std::exchange(in_doubt_, false)) return;
  for (Block* block : shared_.memory.all(current_context())) {
    std::erase_if(block->suspects, [&](const Suspect& suspect) {
      return !block->twin || suspect.print != print_of(device, suspect);
    });
  }
}

void Suspects::remember_contents(Device& device) {
  if (open_.empty()) return;
  for (Block* block : shared_.memory.all(current_context())) {
    for (Suspect& suspect : block->suspects) {
      if (!suspect.print) suspect.print = print_of(device, suspect);
    }
  }
}

}  // namespace lockstep::watch
