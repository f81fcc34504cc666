#include "gpu/watch/checker.hpp"

#include <algorithm>

#include "gpu/watch/experiments.hpp"

namespace lockstep::watch {
namespace {

constexpr int first_checks = 8;
constexpr int first_checks_of_a_shape = 2;
constexpr int most_first_checks = 64;
constexpr Bytes most_pictured = Bytes{32} << 20U;

/// Whether a kernel's parameters are all numbers, or pointers to numbers that it was given.
bool has_plain_arguments(const Launch& launch, const Reach& reach) {
  const std::vector<Parameter>& parameters = launch.kernel->parameters;
  return std::ranges::all_of(parameters, [&](const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::number ||
           (parameter.element.type != Type::unknown &&
            std::ranges::count(reach.pointers, parameter.offset) > 0);
  });
}

/// Names the launch that wrote a block, if it left no more unwritten at the end of `range` than a
/// grid that is rounded down would. Otherwise the result is null.
Json short_write(const Block& block, const Range& range, const Range& unwritten) {
  const Block::Writer& writer = block.writer;
  if (writer.step == 0 || unwritten.begin != writer.range.end || unwritten.end + 4 <= range.end ||
      unwritten.size() > std::min(writer.share, writer.range.size() / 8))
    return nullptr;
  return {{"step", writer.step}, {"bytes", unwritten.size()}, {"first", writer.range.size()}};
}

const char* type_name(const Difference& difference) {
  constexpr std::array names{"", "int32", "float16", "bfloat16", "float32", "float64"};
  return difference.width == 1 ? "uint8"
                               : names.at(static_cast<std::size_t>(difference.contrast.type));
}

}  // namespace

/// Checks may take five times as long as the program itself, and half a millisecond a launch.
bool Checker::has_time() const {
  return shared_.journal.settings().all ||
         spent_ < 5 * (seconds_now() - start_ - spent_) + 0.0005 * launches_;
}

bool Checker::wants_graph(int launches) const { return launches < first_checks || has_time(); }

bool Checker::is_due(const Launch& launch) {
  Kernel& kernel = *launch.kernel;
  const bool early = kernel.checks < first_checks ||
                     (kernel.checks < most_first_checks &&
                      kernel.checks_by_shape[launch.shape]++ < first_checks_of_a_shape);
  kernel.checks += early;
  return early || has_time();
}

std::function<void(Json&)> Checker::launch(Device& device, const Launch& launch, Json& step) {
  ++launches_;
  Kernel& kernel = *launch.kernel;
  if (kernel.strays) throw Obstacle("unreachable");
  if (kernel.code && kernel.code->reads_clock) throw Obstacle("clock");
  suspects_.drop_overwritten(device);
  const bool due = is_due(launch);
  if (!due) step["unjudged"] = "sampled";
  if (!due && !suspects_.concern(launch)) return {};
  const auto rerun = std::make_shared<Rerun>(device, shared_, launch, step.at("number"));
  const StrayWatch strays(device, shared_.memory, launch, rerun->reach());
  device.finish();
  return [this, rerun, strays, due](Json& finished) {
    if (const StrayWatch::Found found = strays.look(); found != StrayWatch::Found::nothing) {
      // A pointer into the middle of a block may be meant for the next.
      const auto at_start = [](const Region& region) {
        return region.anchor == region.block->range.begin;
      };
      if (found == StrayWatch::Found::on_the_device &&
          has_plain_arguments(rerun->launch(), rerun->reach()) &&
          std::ranges::all_of(rerun->reach().regions, at_start))
        report(finished, {{"cause", "out_of_bounds_write"}, {"hint", "elsewhere"}}, true);
      throw Obstacle("unreachable");
    }
    rerun->take_result();
    try {
      suspects_.follow(*rerun, finished.at("number"));
      if (due) examine(*rerun, finished);
    } catch (const Obstacle&) {
      rerun->restore();
      throw;
    }
    rerun->restore();
    suspects_.remember_contents(rerun->device());
  };
}

void Checker::examine(Rerun& rerun, Json& step) {
  const bool faulty = find_stray_writes(rerun, step) || find_variation(rerun, step);
  if (!rerun.repeatable()) step["varies"] = true;
  const std::vector<Region>& regions = rerun.reach().regions;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const Range written = rerun.changed(i);
    if (written.empty() || regions[i].is_guard) continue;
    regions[i].block->writer = {
        faulty ? 0 : step.at("number").get<StepNumber>(), written,
        static_cast<Bytes>(static_cast<double>(written.size()) / rerun.launch().blocks())};
  }
  if (faulty) return;
  if (Json stale = find_stale_variable(rerun); !stale.is_null()) {
    stale["cause"] = "second_call";
    return report(step, stale, true);
  }
  if (shared_.journal.settings().jit) compare_with_ptx(rerun, step);
}

bool Checker::find_stray_writes(Rerun& rerun, Json& step) {
  const Reach& reach = rerun.reach();
  for (std::size_t i = 0; i < reach.regions.size(); ++i) {
    const Region& region = reach.regions[i];
    const Range written = rerun.changed(i);
    // Another pointer into the block may have a negative offset.
    const bool read_only = region.element.constant && !reach.indirect &&
                           has_plain_arguments(rerun.launch(), reach) &&
                           std::ranges::count_if(reach.regions, [&](const Region& other) {
                             return other.block == region.block && !other.is_guard;
                           }) == 1;
    if (written.empty() || (!region.is_guard && !read_only)) continue;
    report(step,
           {{"cause", region.is_guard ? "out_of_bounds_write" : "input_overwritten"},
            {"buffer", region.label},
            {"bytes", written.size()},
            {"first", written.begin - region.range.begin}},
           true);
    return true;
  }
  return false;
}

bool Checker::find_variation(Rerun& rerun, Json& step) {
  std::vector<Difference> differences = vary_memory(rerun);
  const bool overwritten = differences.empty();
  if (overwritten) differences = vary_overwritten(rerun);
  if (differences.empty()) return false;
  Json finding = describe(rerun, differences);
  if (overwritten) {
    finding.update({{"cause", "race"}, {"hint", "overwritten"}});
    report(step, finding, true);
    return true;
  }

  const CodeFacts code = rerun.launch().kernel->code.value_or(CodeFacts{});
  // An array whose type the symbol gives is no library's scratch, though atomics may fill one with
  // integers in any order. Padding is the lesser part of an array.
  bool own = false;
  bool plain = false;
  bool integers = true;
  for (const Difference& difference : differences) {
    if (difference.reordered) continue;
    const Region& region = rerun.reach().regions[difference.region];
    const bool typed = region.element.type >= (code.has_atomics ? Type::float16 : Type::integer);
    own = own || typed;
    integers = integers && difference.contrast.type == Type::integer;
    plain = plain || region.block->is_shared() ||
            (typed && difference.deviation.off * difference.width >
                          2 * rerun.changed_words(difference.region));
  }
  const StepNumber number = step.at("number");
  if (!plain) suspects_.add(rerun, differences, number);
  Json& known = rerun.launch().kernel->explanation;
  Json explanation = known.is_null() || plain ? explain_variation(rerun) : known;
  if (explanation.contains("region")) {
    const std::size_t index = explanation.at("region");
    const Region& source = rerun.reach().regions[index];
    const Json tail = short_write(*source.block, source.range, rerun.poisoned(index));
    if (explanation.at("cause") == "uninitialised_read" && !tail.is_null()) finding["tail"] = tail;
    explanation.erase("region");
  }
  finding.update(known = explanation);
  const bool race = explanation.at("cause") == "race";
  if (race && integers && code.exchanges && !explanation.contains("source")) {
    suspects_.dismiss(number);
    finding["hint"] = "exchanges";
    report(step, finding, false);
    return false;
  }
  report(step, finding, plain || (own && (race || !explanation.contains("source"))));
  return true;
}

void Checker::compare_with_ptx(Rerun& rerun, Json& step) try {
  step["jit"] = "swapped";
  const std::vector<Difference> differences = swap_for_ptx(rerun);
  if (differences.empty()) return;
  Json finding = describe(rerun, differences);
  finding["cause"] = "compiler";
  report(step, finding, true);
} catch (const Obstacle& obstacle) {
  step["jit"] = obstacle.what();
}

void Checker::transfer(Device& device, const Transfer& transfer, Json& step) {
  const StepNumber number = step.at("number");
  suspects_.drop_overwritten(device);
  suspects_.follow(device, transfer, number);
  suspects_.remember_contents(device);
  if (!transfer.from || transfer.from->place != Rows::Place::device ||
      transfer.to.place != Rows::Place::host)
    return;
  const Rows& from = *transfer.from;
  const Block* block = shared_.memory.find(from.range.begin);
  if (!block || !is_readable(*block) || from.range.end > block->range.end) return;
  const Totals found = device.scan({from.span(Span::Mark::poisoned)}).front().totals;
  const Range unwritten = extent_of(found, from.range.begin);
  if (const Json tail = short_write(*block, from.range, unwritten); !tail.is_null())
    return report(step, {{"cause", "uninitialised_read"}, {"tail", tail}}, true);
  // A few words among much data may equal the poison by chance.
  if (found.marked > from.range.size() >> 26U) step["unwritten"] = 4 * found.marked;
}

Json Checker::describe(Rerun& rerun, const std::vector<Difference>& differences) {
  const Difference& first = *std::ranges::find(differences, false, &Difference::reordered);
  const Region& region = rerun.reach().regions[first.region];
  Json finding{
      {"buffer", region.label},
      {"type", type_name(first)},
      {"off", first.deviation.off},
      {"first", static_cast<std::int64_t>(first.range().begin - region.anchor) / first.width}};
  Range shown = rerun.changed(first.region);
  shown.include(first.range());
  shown = Range{shown.begin / first.width * first.width, shown.end}.within(region.range);
  if (rerun.launch().kernel->explanation.is_null() && shown.size() <= most_pictured &&
      shared_.journal.reserve(2 * shown.size())) {
    Device& device = rerun.device();
    const Address baseline = first.contrast.expected + (shown.begin - first.contrast.actual);
    finding["expected"] = shared_.journal.store(device.download(baseline, shown.size()));
    finding["actual"] = shared_.journal.store(device.download(shown.begin, shown.size()));
    finding["arguments"] = hexadecimal(rerun.launch().arguments);
  }
  return finding;
}

void Checker::report(Json& step, Json finding, bool alarm) {
  step["flagged"] = true;
  finding.update({{"step", step.at("number")}, {"alarm", alarm}});
  shared_.journal.write("finding", std::move(finding));
}

}  // namespace lockstep::watch
