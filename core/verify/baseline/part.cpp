#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/verify/baseline/phases.hpp"
#include "core/verify/baseline/record.hpp"

namespace lockstep::baseline {
namespace {

Index bytes_to_record(const Plan& plan, Precision precision) {
  Index bytes = 0;
  for (const std::string& key : plan.used_sources()) bytes += plan.specs.at(key).bytes();
  for (const Step& step : plan.steps) {
    std::vector<ArraySpec> kept = recorded_state(step, plan);
    for (const std::string& key : step.outputs) kept.push_back(plan.specs.at(key));
    for (const ArraySpec& spec : kept) {
      bytes += spec.bytes() *
               (precision > Precision::float32 && part_of(spec.dtype) == DType::float32 ? 2 : 1);
    }
  }
  return bytes;
}

/// The axes that most stages can be split along come first. A later one is taken only if no stage
/// that splits at all mixes it whole, or the part would be a different problem.
std::vector<int> axes_to_cut(const Plan& plan, const ArraySpec& spec) {
  std::vector<Index> votes(spec.axes.size());
  Index voters = 0;
  for (const Step& step : plan.steps) {
    const std::vector<Split> splits =
        step.declaration->derive(plan.inputs_of(step), step.parameters).splits;
    voters += splits.empty() ? 0 : 1;
    for (const Split& split : splits) {
      if (const auto axis = spec.find_axis(split.input_axis)) ++votes[*axis];
    }
  }
  std::vector<int> axes(spec.axes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes,
                [&](int axis) { return votes[axis] < std::min(voters, std::ranges::max(votes)); });
  return axes;
}

/// With `others`, the inputs that have the same axis are cut too. Nothing if a stage then refuses.
std::optional<Plan> with_range(const Pipeline& pipeline, const Plan& plan, const std::string& main,
                               const Axis& along, Range range, bool others) {
  Sources sources = plan.sources;
  for (auto& [key, source] : sources) {
    const auto axis = source.spec.find_axis(along.name);
    if (!axis || source.spec.extent(*axis) != along.size || (!others && key != main)) continue;
    Box box = whole_box(source.spec);
    box[*axis] = range;
    source = crop(source, box);
  }
  try {
    return make_plan(pipeline, [&](const Pipeline&) { return sources; });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Part part_within(const Pipeline& pipeline, const Plan& plan, Precision precision, Index bytes) {
  const auto fits = [&](const Plan& tried) { return bytes_to_record(tried, precision) <= bytes; };
  Part part{plan};
  if (fits(plan)) return part;
  for (const Step& step : plan.steps) {
    const std::optional<ReferenceSpec>& reference_spec = step.declaration->reference_spec;
    if (!reference_spec || reference_spec->stored.empty()) continue;
    throw InputError(fmt::format(
        "--max-size cannot cut the data, as stage '{}' has a stored reference for all of it",
        step.name));
  }
  const std::string main = std::ranges::max(
      plan.used_sources(), {}, [&](const std::string& key) { return plan.specs.at(key).size(); });
  const ArraySpec& spec = plan.specs.at(main);
  Names cuts;
  for (const int axis : axes_to_cut(plan, spec)) {
    const Axis& along = spec.axes[axis];
    std::optional<Plan> best;
    Range kept;
    // The longest that fits, or else the shortest that the stages take.
    for (Index low = 1, high = along.size - 1; low <= high;) {
      const Index length = std::midpoint(low, high);
      const Range middle{(along.size - length) / 2, (along.size + length) / 2};
      auto tried = with_range(pipeline, part.plan, main, along, middle, true);
      if (!tried) tried = with_range(pipeline, part.plan, main, along, middle, false);
      if (tried && (fits(*tried) || !best || !fits(*best))) {
        best = tried;
        kept = middle;
      }
      if (tried && !fits(*tried)) {
        high = length - 1;
      } else {
        low = length + 1;
      }
    }
    if (!best) continue;
    cuts.push_back(fmt::format("{} {}:{} of {}", along.name, kept.from, kept.to, along.size));
    part = {*best,
            part.coverage * static_cast<double>(kept.size()) / static_cast<double>(along.size),
            join(cuts)};
    if (fits(part.plan)) return part;
  }
  throw InputError(
      fmt::format("--max-size is too small: the least that can be recorded is {} ({}); --select "
                  "cuts along other axes",
                  format_bytes(static_cast<double>(bytes_to_record(part.plan, precision))),
                  cuts.empty() ? "all of the data" : part.description));
}

}  // namespace lockstep::baseline
