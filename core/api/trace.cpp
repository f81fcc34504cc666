#include "core/api/trace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/verify/diff/arrays.hpp"

namespace lockstep::api {
namespace {

/// The columns that a rectangle of a parallel-beam slice falls on, at any of the scan's angles.
Range columns_seeing(const ArraySpec& volume, const Box& region, const ArraySpec& scan) {
  const double middle = static_cast<double>(volume.extent(-1)) / 2;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const double angle : scan.attributes[attribute::angles]) {
    for (const Index y : {region[1].from, region[1].to}) {
      for (const Index x : {region[2].from, region[2].to}) {
        const double column = volume.attributes[attribute::center].value_or(middle) +
                              (static_cast<double>(x) - middle) * std::cos(angle) -
                              (static_cast<double>(y) - middle) * std::sin(angle);
        least = std::min(least, column);
        most = std::max(most, column);
      }
    }
  }
  const Index from = std::clamp<Index>(std::llround(least - 0.5), 0, scan.extent(-1) - 1);
  return {from, std::clamp<Index>(std::llround(most + 1.5), from + 1, scan.extent(-1))};
}

}  // namespace

Pin pin_results(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                ArrayStore store, const Observer& observer) {
  partial_plan.require_complete();
  Pin pin{explorer.backend({observer.stop})};
  for (const Step& step : partial_plan.plan.steps) {
    pin.outputs[step.name] =
        store.keep(explorer.get(partial_plan, step.outputs.front(), std::nullopt, observer).array,
                   {observer.stop});
  }
  return pin;
}

Report compare_with_pin(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                        const Pin& pin, const Observer& observer,
                        const std::function<void(const StageReport&)>& on_stage) {
  partial_plan.require_complete();
  const Monitor monitor{observer.stop};
  Report report{.backend = explorer.backend(monitor),
                .reference = pin.backend,
                .wording = {"now", "pinned"},
                .over_time = true};
  lockstep::diff::History history;
  for (const Step& step : partial_plan.plan.steps) {
    const Array now =
        explorer.get(partial_plan, step.outputs.front(), std::nullopt, observer).array;
    StageReport stage;
    stage.judgement = {.basis = "none", .reason = "it was not pinned"};
    stage.mismatch = "extra";
    if (const auto before = pin.outputs.find(step.name); before != pin.outputs.end()) {
      const lockstep::diff::Pair pair{source_of(before->second), source_of(now), {}};
      stage = lockstep::diff::judge_pair(pair, {}, history, monitor);
      if (stage.coverage > 0)
        stage.snapshot = take_snapshot(pair.bad, pair.good, stage.judgement, monitor);
    }
    stage.id = step.name;
    stage.kind = step.declaration->name;
    stage.counterpart = "the pinned run";
    on_stage(report.stages.emplace_back(std::move(stage)));
  }
  return report;
}

Names optional_stages(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                      const std::string& key) {
  Names ids;
  for (const Step& step : partial_plan.plan.steps) {
    const ArraySpec& before = partial_plan.plan.specs.at(step.inputs.at("input"));
    const ArraySpec& after = partial_plan.plan.specs.at(step.outputs.front());
    if (before.shape() != after.shape() ||
        before.attributes[attribute::unit] != after.attributes[attribute::unit])
      continue;
    const execute::PartialPlan without =
        explorer.partial_plan(with_overrides(partial_plan.pipeline, {.skip = {step.name}}));
    const bool itself = key == step.outputs.front();
    if (itself || (without.fingerprints.contains(key) &&
                   without.fingerprints.at(key) != partial_plan.fingerprints.at(key) &&
                   without.plan.specs.at(key).shape() == partial_plan.plan.specs.at(key).shape()))
      ids.push_back(step.name);
  }
  return ids;
}

Names lineage(const execute::PartialPlan& partial_plan, std::string key) {
  Names keys{key};
  while (const Step* step = partial_plan.maker(key))
    keys.insert(keys.begin(), key = step->inputs.at("input"));
  for (const Step& step : partial_plan.plan.steps) {
    const bool measures = partial_plan.plan.specs.at(step.outputs.front()).rank() == 0;
    if (step.inputs.at("input") == keys.back() && !measures) keys.push_back(step.outputs.front());
  }
  return keys;
}

bool is_made_by_sinograms(const execute::PartialPlan& partial_plan, const std::string& key) {
  const Plan& plan = partial_plan.plan;
  const ArraySpec& spec = plan.specs.at(key);
  if (spec.rank() != 3 || spec.find_axis("angle") != 0) return false;
  for (const Step* step = partial_plan.maker(key); step && step->inputs.contains("input");
       step = partial_plan.maker(step->inputs.at("input"))) {
    const auto splits = step->declaration->derive(plan.inputs_of(*step), step->parameters).splits;
    const auto cuts = [&](const char* axis) {
      return std::ranges::count(splits, axis, &Split::output_axis) > 0;
    };
    if (cuts("row") && !cuts("angle")) return true;
  }
  return false;
}

std::optional<LabelledImage> labelled_image(const execute::PartialPlan& partial_plan,
                                            const std::string& key) {
  const Plan& plan = partial_plan.plan;
  // Labels come from a stage that also counts them, and a cast keeps them.
  const auto origin_of = [&](std::string labels) {
    for (const Step* step = nullptr;
         (step = partial_plan.maker(labels)) && step->declaration == share_stage("cast");)
      labels = step->inputs.at("input");
    return labels;
  };
  const std::string labels = origin_of(key);
  const Step* maker = partial_plan.maker(labels);
  if (!maker || maker->outputs.front() != labels || !is_integer(plan.specs.at(key).dtype) ||
      !find_named(maker->declaration->outputs, "count"))
    return std::nullopt;
  LabelledImage found;
  for (const std::string& above : lineage(partial_plan, labels)) {
    if (above == labels || !found.image.empty()) break;
    if (plan.specs.at(above).shape() == plan.specs.at(key).shape()) found.image = above;
  }
  for (const Step& step : plan.steps) {
    if (step.declaration == share_stage("regions") && origin_of(step.inputs.at("labels")) == labels)
      found.table = step.outputs.front();
  }
  return found;
}

std::pair<view::PlaneCut, Box> matching_plane(const ArraySpec& spec, const Box& region,
                                              const ArraySpec& other) {
  Box box = whole_box(other);
  const auto link = [&](std::string_view ours, std::string_view theirs) {
    const auto from = spec.find_axis(ours);
    const auto to = other.find_axis(theirs);
    if (from && to && spec.extent(*from) == other.extent(*to)) box[*to] = region[*from];
  };
  for (const Axis& axis : spec.axes) link(axis.name, axis.name);
  link("z", "row");
  link("row", "z");
  if (spec.attributes[attribute::geometry] == "parallel" && spec.rank() == 3 &&
      !other.attributes[attribute::angles].empty() && other.find_axis("column") == other.rank() - 1)
    box.back() = columns_seeing(spec, region, other);
  view::PlaneCut cut;
  for (int axis = 0; axis < other.rank(); ++axis) {
    cut.at.push_back((box[axis].from + box[axis].to) / 2);
    if (box[axis].size() > 1) cut.down = std::exchange(cut.across, axis);
  }
  return {cut, box};
}

}  // namespace lockstep::api
