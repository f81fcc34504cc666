#include "gpu/watch/recorder.hpp"

#include <algorithm>

namespace lockstep::watch {
namespace {

void refresh_shadow(Device& device, Block& block) {
  if (block.is_shared()) {
    block.fresh = block.shadow_is_current = block.journalled = false;
    block.shadow = {};  // It may be on another GPU.
  }
  if (block.shadow_is_current) return;
  if (!block.shadow) block.shadow = device.mirror(block.range);
  device.copy(block.shadow.of(block.range.begin), block.range.begin, block.range.size());
  block.pointers.reset();
  block.print.reset();
  block.shadow_is_current = true;
}

/// A block that held no addresses still holds none, if a write brought none.
void forget_pointers(Block& block, const Totals& written) {
  if (written.pointers > 0 || (block.pointers && !block.pointers->empty())) block.pointers.reset();
}

Json buffer_entry(const Block& block, const Range& range, Address anchor) {
  Json entry{{"block", block.id},
             {"allocation", {block.range.begin, block.range.end}},
             {"range", {range.begin, range.end}},
             {"anchor", anchor}};
  if (!block.symbol.empty()) entry["symbol"] = block.symbol;
  if (block.is_shared()) entry["shared"] = true;
  if (block.fresh) entry["fresh"] = true;
  return entry;
}

/// Brings the shadows up to date. An input's fingerprint shows that it is unchanged in half the
/// time that its shadow would, and a kernel that has kept to `const` in its first launches is
/// believed.
std::vector<Summary> find_changes(Device& device, Kernel& kernel, const Reach& reach) {
  constexpr int proof = 8;
  const bool believed = kernel.kept_const >= proof && !reach.indirect;
  kernel.kept_const += kernel.kept_const >= 0 && kernel.kept_const < proof;
  const auto against_shadow = [](const Region& region) {
    return region.span(Span::Mark::changed_and_copied, region.block->shadow);
  };
  const auto is_whole = [](const Region& region) {
    return region.anchor == region.block->range.begin &&
           region.range.size() == region.block->range.size();
  };
  std::vector<Span> spans;
  spans.reserve(reach.regions.size());
  for (const Region& region : reach.regions) {
    const bool input = region.element.constant && region.block->print && is_whole(region);
    spans.push_back(input ? region.span(Span::Mark::none) : against_shadow(region));
    if (input && believed) spans.back().bytes = 0;
  }
  std::vector<Summary> found = device.scan(spans, true);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Region& region = reach.regions[i];
    std::optional<Count>& print = region.block->print;
    if (spans[i].mark == Span::Mark::none && believed)
      found[i].totals.whole_print = print.value_or(0);
    if (spans[i].mark == Span::Mark::none && found[i].totals.whole_print != print)
      found[i] = device.scan({against_shadow(region)}, true).front();
    if (region.element.constant && found[i].totals.marked > 0) kernel.kept_const = -1;
    print = is_whole(region) ? std::optional(found[i].totals.whole_print) : std::nullopt;
  }
  return found;
}

Json region_entry(const Region& region) {
  Json entry = buffer_entry(*region.block, region.range, region.anchor);
  entry["label"] = region.label;
  if (!region.element.name.empty()) entry["type"] = region.element.name;
  return entry;
}

}  // namespace

std::function<void(Json&)> Recorder::launch(Device& device, const Launch& launch, Json& step) {
  const Reach reach = reach_of(launch, shared_.memory, shared_.textures, [&](Block& block) {
    refresh_shadow(device, block);
    if (!block.pointers) block.pointers = find_pointers(device, block);
    return block.pointers;
  });
  if (launch.kernel->strays || writes_surfaces(*launch.kernel, shared_.textures))
    throw Obstacle("unreachable");
  step["arguments"] = hexadecimal(launch.arguments);
  step["pointers"] = reach.pointers;
  for (const auto& [offset, texture] : reach.textures) step["handles"].push_back(offset);
  keep_inputs(device, launch, reach, step);
  const StrayWatch strays(device, shared_.memory, launch, reach);
  device.finish();
  return [this, &device, reach, strays, kernel = launch.kernel,
          on_the_host = host_bytes_at(reach.on_the_host)](Json& finished) {
    kernel->spares_the_host = host_bytes_at(reach.on_the_host) == on_the_host;
    if (strays.look() != StrayWatch::Found::nothing) {
      finished.erase("buffers");
      throw Obstacle("unreachable");
    }
    record_writes(device, *kernel, reach, finished);
  };
}

void Recorder::keep_inputs(Device& device, const Launch& launch, const Reach& reach, Json& step) {
  Journal& journal = shared_.journal;
  const bool chosen = journal.settings().keeps(step.at("number"));
  for (Block* block : reach.blocks) {
    if (block->journalled) continue;
    const Json data = keep(device, block->range, chosen);
    if (data.is_null()) return;
    journal.write("contents", {{"block", block->id}, {"step", step.at("number")}, {"data", data}});
    block->journalled = true;
  }
  step["inputs_kept"] = true;
  // These stand if the launch never ends.
  for (const Region& region : reach.regions) step["buffers"].push_back(region_entry(region));

  const auto refuse = [&](const char* reason) { step["unreplayable"] = reason; };
  if (!launch.kernel->code) return refuse("code");
  if (reach.indirect || reach.adrift || std::ranges::any_of(reach.blocks, &Block::leads_to_heap))
    return refuse("unreachable");
  if (!launch.attributes.empty()) return refuse("clusters");
  if (!keep_code(*launch.kernel, chosen)) return refuse("not kept");
  for (const auto& [offset, texture] : reach.textures) {
    Json entry = texture.describe();
    if (entry.is_null()) return refuse("texture");
    if (!chosen && !journal.reserve(entry.at("bytes"))) return refuse("not kept");
    entry.update(
        {{"offset", offset}, {"data", journal.store(texture.download(entry, device.stream()))}});
    step["textures"].push_back(entry);
  }
}

bool Recorder::keep_code(Kernel& kernel, bool chosen) {
  if (kernel.code_is_kept) return true;
  Journal& journal = shared_.journal;
  Json& data = images_[kernel.image];
  if (data.is_null()) {
    if (!chosen && !journal.reserve(kernel.image->bytes().size())) return false;
    data = journal.store(kernel.image->bytes());
  }
  journal.write("code", {{"kernel", kernel.id}, {"form", kernel.image->form()}, {"data", data}});
  return kernel.code_is_kept = true;
}

Json Recorder::keep(Device& device, const Range& range, bool chosen) {
  Journal& journal = shared_.journal;
  if (!chosen && !journal.has_room(range.size())) return nullptr;
  const Totals found = device.scan({{range.begin, range.size(), 0, range.begin}}).front().totals;
  if (found.nonzero == 0) return {0, 0, range.size()};
  const std::pair key(found.whole_print, range.size());
  if (const auto known = kept_.find(key); known != kept_.end()) return known->second;
  if (!chosen && !journal.reserve(range.size())) return nullptr;
  return kept_[key] = journal.store(device.download(range.begin, range.size()));
}

bool Recorder::add_values(Device& device, const Summary& summary, Address start, bool chosen,
                          Json& buffer) {
  const Totals& totals = summary.totals;
  const Range extent = extent_of(totals, start);
  buffer["whole_print"] = totals.whole_print;
  if (extent.empty()) return true;
  buffer.update({{"extent", {extent.begin, extent.end}},
                 {"words", totals.marked},
                 {"print", totals.marked_print},
                 {"plain_print", totals.plain_print}});
  const Json sample =
      shared_.journal.store({reinterpret_cast<const char*>(summary.sample), summary.sample_bytes});
  if (summary.stride == 0) {
    buffer["data"] = sample;
    return true;
  }
  buffer.update({{"sample", sample}, {"stride", summary.stride}, {"from", summary.from}});
  const Json data = keep(device, extent, chosen);
  if (!data.is_null()) buffer["data"] = data;
  return !data.is_null();
}

void Recorder::record_writes(Device& device, Kernel& kernel, const Reach& reach, Json& step) {
  const bool chosen = shared_.journal.settings().keeps(step.at("number"));
  const std::vector<Summary> found = find_changes(device, kernel, reach);
  step.erase("buffers");
  Count variables = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Region& region = reach.regions[i];
    Block& block = *region.block;
    const Totals& totals = found[i].totals;
    if (totals.marked == 0 && !block.symbol.empty())
      step["variables"] = variables += totals.whole_print;
    // A module may have hundreds of variables, of which a replay needs the values.
    if (totals.marked == 0 && !step.contains("inputs_kept") &&
        (region.label == "*" || region.label == block.symbol))
      continue;
    Json buffer = region_entry(region);
    if (!add_values(device, found[i], region.range.begin, chosen, buffer)) block.journalled = false;
    if (totals.marked > 0) forget_pointers(block, totals);
    step["buffers"].push_back(std::move(buffer));
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i].totals.marked > 0) reach.regions[i].block->fresh = false;
  }
}

void Recorder::record_end(Device& device, const Rows& rows, bool written, bool with_values,
                          Json& step) {
  Block* block =
      rows.place == Rows::Place::device ? shared_.memory.find(rows.range.begin) : nullptr;
  if (!block || rows.range.end > block->range.end) return;
  if (!is_readable(*block)) throw Obstacle("unreachable");
  Json& buffer = step["buffers"].emplace_back(buffer_entry(*block, rows.range, rows.range.begin));
  buffer["label"] = written ? "destination" : "source";
  if (rows.pitch != 0) buffer["rows"] = {rows.pitch, rows.width};
  if (!with_values) return;
  const Summary found = device.scan({rows.span()}, true).front();
  const bool kept = add_values(device, found, rows.range.begin,
                               shared_.journal.settings().keeps(step.at("number")), buffer);
  if (!written) return;
  block->journalled = block->journalled && kept;
  block->fresh = false;
  block->print.reset();
  forget_pointers(*block, found.totals);
  if (block->shadow_is_current)
    device.copy(block->shadow.of(rows.range.begin), rows.range.begin, rows.range.size());
}

void Recorder::transfer(Device& device, const Transfer& transfer, Json& step) {
  if (transfer.from)
    record_end(device, *transfer.from, false, transfer.to.place != Rows::Place::device, step);
  record_end(device, transfer.to, true, true, step);
  device.finish();
}

}  // namespace lockstep::watch
