#include "gpu/watch/rerun.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::watch {
namespace {

Range inwards(const Range& range, Bytes unit) {
  return {(range.begin + unit - 1) / unit * unit, range.end / unit * unit};
}

Range outwards(const Range& range, Bytes unit) {
  return {range.begin / unit * unit, (range.end + unit - 1) / unit * unit};
}

int width_of(Type type) {
  if (type == Type::float64) return 8;
  return type == Type::float16 || type == Type::bfloat16 ? 2 : 4;
}

/// The types that values of no known type may have. Any two bytes are a plausible half, so those
/// are tried only for a kernel whose name speaks of them.
std::vector<Type> guesses_for(std::string symbol) {
  std::ranges::transform(symbol, symbol.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto says = [&](const char* word) { return symbol.find(word) != std::string::npos; };
  std::vector types{Type::float32, Type::float64};
  if (says("half") || says("f16") || says("fp16")) types.push_back(Type::float16);
  if (says("bfloat") || says("bf16")) types.push_back(Type::bfloat16);
  return types;
}

}  // namespace

Rerun::Rerun(Device& device, const Shared& shared, const Launch& launch, StepNumber step)
    : device_(device),
      watchdog_(shared.watchdog),
      timeout_(shared.journal.settings().timeout),
      launch_(launch),
      step_(step) {
  reach_ = reach_of(launch, shared.memory, shared.textures, [&](Block& block) {
    Copies& copies = copies_[&block];
    copies.before = device.copy_of(block.with_guard());
    const Totals found =
        device.scan({{block.range.begin, block.range.size(), 0, 0, 0, 0, Span::Mark::poisoned}})
            .front()
            .totals;
    if (block.kind < Block::Kind::pinned) copies.poisoned = extent_of(found, block.range.begin);
    return found.pointers == 0 ? std::vector<Address>() : device.pointers_in(block.range);
  });
  require_repeatable(launch, reach_, shared.textures);
  touched_.resize(reach_.regions.size());
  host_bytes_ = host_bytes_at(reach_.on_the_host);
}

std::vector<Summary> Rerun::scan_against(Mirror Copies::* other, const Refill& refill) {
  std::vector<Span> spans;
  for (const Region& region : reach_.regions) {
    spans.push_back(region.span(Span::Mark::changed, copies_.at(region.block).*other));
    spans.back().refill = refill;
  }
  std::vector<Summary> found = device_.scan(spans);
  for (std::size_t i = 0; i < found.size(); ++i)
    touched_[i].include(extent_of(found[i].totals, spans[i].address));
  return found;
}

void Rerun::take_result() {
  if (host_bytes_at(reach_.on_the_host) != host_bytes_) throw Obstacle("host memory");
  launch_.kernel->spares_the_host = true;
  for (const Summary& summary : scan_against(&Copies::before)) changes_.push_back(summary.totals);
  // Other threads of the host may be using pinned memory, so it is never written back.
  for (std::size_t i = changes_.size(); i-- > 0;) {
    if (reach_.regions[i].block->kind != Block::Kind::pinned) continue;
    if (changes_[i].marked > 0) throw Obstacle("host memory");
    pinned_.push_back(
        reach_.regions[i].span(Span::Mark::changed, before(*reach_.regions[i].block)));
    const auto at = static_cast<std::ptrdiff_t>(i);
    reach_.regions.erase(reach_.regions.begin() + at);
    changes_.erase(changes_.begin() + at);
    touched_.erase(touched_.begin() + at);
  }
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    const Block& block = *reach_.regions[i].block;
    Mirror& result = copies_.at(&block).result;
    if (changes_[i].marked > 0 && !result) result = device_.copy_of(block.with_guard());
  }
  for (auto& [block, copies] : copies_) {
    if (!copies.result) copies.result = copies.before;
  }
  rebase_on_result();
}

Range Rerun::changed(std::size_t region) const {
  return extent_of(changes_[region], reach_.regions[region].range.begin);
}

Range Rerun::poisoned(std::size_t region) const {
  const Region& part = reach_.regions[region];
  if (part.is_guard) return part.range;
  const Range range = copies_.at(part.block).poisoned.within(part.range);
  return range.empty() ? Range{} : range;
}

Type Rerun::type_of(std::size_t region) const {
  const Type stated = reach_.regions[region].element.type;
  const std::optional<CodeFacts>& code = launch_.kernel->code;
  return stated == Type::unknown && code ? code->stores : stated;
}

void Rerun::copy_touched(Mirror Copies::* from) {
  for (std::size_t i = 0; i < touched_.size(); ++i) {
    const Mirror& mirror = copies_.at(reach_.regions[i].block).*from;
    if (!touched_[i].empty())
      device_.copy(touched_[i].begin, mirror.of(touched_[i].begin), touched_[i].size());
  }
}

void Rerun::rewind() { copy_touched(&Copies::before); }

void Rerun::restore() {
  copy_touched(&Copies::result);
  device_.finish();
}

void Rerun::patch(std::size_t region, const Range& range, Patch::Where where,
                  std::optional<std::uint32_t> word, Mirror Copies::* values) {
  const Range words = inwards(range, 4);
  if (words.empty()) return;
  const Copies& copies = copies_.at(reach_.regions[region].block);
  device_.patch({words.begin, words.size(), where, word.value_or(0), copies.before.of(words.begin),
                 copies.result.of(words.begin), word ? 0 : (copies.*values).of(words.begin)});
  touched_[region].include(words);
}

void Rerun::refill(std::size_t region, std::optional<std::uint32_t> word) {
  // A word on either side lets the patch tell a lone word of data from poison.
  if (const Range range = poisoned(region); !range.empty()) {
    patch(region, Range{range.begin - 4, range.end + 4}.within(reach_.regions[region].range),
          Patch::Where::poisoned, word, &Copies::baseline);
  }
}

void Rerun::refill_all(std::uint32_t word) {
  for (std::size_t i = 0; i < touched_.size(); ++i) refill(i, word);
}

void Rerun::overwrite(std::size_t region, std::optional<std::uint32_t> word) {
  patch(region, changed(region), Patch::Where::changed, word, &Copies::result);
}

void Rerun::put(const Block& block, const Range& range, const Mirror& from) {
  device_.copy(range.begin, from.of(range.begin), range.size());
  for (std::size_t i = 0; i < touched_.size(); ++i) {
    if (reach_.regions[i].block == &block)
      touched_[i].include(range.within(reach_.regions[i].range));
  }
}

std::vector<Difference> Rerun::run(std::uint32_t shared, const Refill& refill,
                                   CUfunction function) {
  watchdog_.work_on(step_, launch_.kernel->id);
  if (launch_.kernel->uses_shared_memory || launch_.shared > 0) device_.fill_shared_memory(shared);
  if (launch_.start(device_.stream(), function) != CUDA_SUCCESS) throw Obstacle("refused");
  const CUresult status = wait_for(device_.stream(), timeout_);
  if (status == CUDA_ERROR_NOT_READY) watchdog_.give_up(step_, "rerun hang");
  require(status, "a rerun");
  const std::vector<Summary>& found = latest_ = scan_against(&Copies::baseline, refill);
  std::vector<Difference> differences;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Region& region = reach_.regions[i];
    if (found[i].totals.marked == 0 || region.is_guard) continue;
    repeatable_ = false;
    if (const auto difference = judge(i, extent_of(found[i].totals, region.range.begin), refill))
      differences.push_back(*difference);
  }
  for (const Summary& summary : device_.scan(differences.empty() ? std::vector<Span>() : pinned_)) {
    if (summary.totals.marked > 0) throw Obstacle("host memory");
  }
  return differences;
}

bool Rerun::can_narrow() const {
  const std::optional<CodeFacts>& code = launch_.kernel->code;
  return code && !code->may_wait && launch_.attributes.empty() &&
         launch_.blocks() > device_.multiprocessors();
}

std::vector<Difference> Rerun::run_narrow(std::uint32_t shared, const Refill& refill) {
  // A block that takes over half of the shared memory has its multiprocessor to itself.
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CUfunction function = launch_.kernel->function;
  int fixed = 0;
  int usual = 0;
  CU(cuFuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  CU(cuFuncGetAttribute, &usual, limit, function);
  const int wanted =
      std::max(static_cast<int>(launch_.shared), device_.shared_bytes() * 5 / 8 - fixed);
  if (CU_TRY(cuFuncSetAttribute, function, limit, std::max(usual, wanted)) != CUDA_SUCCESS)
    return run(shared, refill);
  const std::shared_ptr<void> put_back(nullptr,
                                       [&, own = std::exchange(launch_.shared, wanted)](void*) {
                                         launch_.shared = own;
                                         CU_TRY(cuFuncSetAttribute, function, limit, usual);
                                       });
  return run(shared, refill);
}

bool Rerun::adds_in_any_order() const {
  const std::optional<CodeFacts>& code = launch_.kernel->code;
  return !known_steady_ && (!code || code->has_atomics);
}

void Rerun::test_steadiness() {
  rewind();
  run(0);
  known_steady_ = repeatable_;
}

/// Atomics add in any order. The error of a sum grows with the root of its number of terms, which
/// is at most the launch's threads or the words that it can read, shared among the values that it
/// wrote.
double Rerun::tolerance(std::size_t region, Type type) const {
  if (width_of(type) == 2) return type == Type::float16 ? 0x1p-5 : 0x1p-3;
  double terms = 0;
  for (const Block* block : reach_.blocks) terms += static_cast<double>(block->range.size()) / 4;
  // Without atomics, a scan that looks back may still group its terms in any way.
  terms = !adds_in_any_order()
              ? 1
              : std::max(terms, launch_.threads()) /
                    static_cast<double>(std::max<Count>(1, changes_[region].marked));
  return (type == Type::float32 ? 0x1p-23 : 0x1p-52) *
         std::clamp(16 * std::sqrt(terms), 256.0, 65536.0);
}

std::optional<Difference> Rerun::judge(std::size_t region, const Range& range,
                                       const Refill& refill) {
  const Region& part = reach_.regions[region];
  const Range wide = outwards(range, 8).within(part.range);
  const auto measure = [&](Type type, int width) {
    const Range values = inwards(wide, width);
    Difference made{region,
                    {copies_.at(part.block).baseline.of(values.begin), values.begin,
                     values.empty() ? 0 : values.size(), type, refill},
                    width};
    made.deviation = device_.contrast(made.contrast, width);
    return made;
  };
  Difference exact = measure(Type::integer, (wide.begin | wide.end) % 4 == 0 ? 4 : 1);
  const std::optional<CodeFacts>& code = launch_.kernel->code;
  exact.reordered = exact.deviation.unordered == 0 && code && code->takes_slots;
  const Type known = type_of(region);
  if (known == Type::integer) return exact;
  std::optional<Difference> likeliest;
  for (const Type type :
       known == Type::unknown ? guesses_for(launch_.kernel->symbol) : std::vector{known}) {
    Difference found = measure(type, width_of(type));
    const Deviation& all = found.deviation;
    if (all.different == 0 || (known == Type::unknown && 2 * all.implausible > all.different))
      continue;
    found.contrast.tolerance = tolerance(region, type);
    found.contrast.sums = adds_in_any_order();
    found.contrast.typical = std::sqrt(all.squares / static_cast<double>(all.different));
    found.deviation = device_.contrast(found.contrast, found.width);
    if (found.deviation.off == 0) return std::nullopt;
    found.reordered = exact.reordered;
    if (!likeliest) likeliest = found;
  }
  return likeliest.value_or(exact);
}

void Rerun::rebase() {
  for (auto& [block, copies] : copies_) {
    bool touched = false;
    for (std::size_t i = 0; i < touched_.size(); ++i)
      touched = touched || (reach_.regions[i].block == block && !touched_[i].empty());
    copies.baseline = touched ? device_.copy_of(block->with_guard()) : copies.before;
  }
}

void Rerun::rebase_on_result() {
  for (auto& [block, copies] : copies_) copies.baseline = copies.result;
}

bool any_real(const std::vector<Difference>& differences) {
  return !std::ranges::all_of(differences, &Difference::reordered);
}

}  // namespace lockstep::watch
