#include "core/api/marks.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "core/pipeline/edit.hpp"

namespace lockstep::api {
namespace {

/// The region's ranges by the names of their axes, but for a scan's views.
std::vector<Selection> ranges_of(const MarkedRegion& region) {
  const ArraySpec& spec = region.planned.plan.specs.at(region.key);
  std::vector<Selection> ranges;
  for (const int axis : region.axes) {
    if (spec.axes[axis].name != "angle")
      ranges.push_back({spec.axes[axis].name, region.box[axis].from, region.box[axis].to});
  }
  return ranges;
}

StageDefinition stage_of(const std::string& name, const char* kind, ParameterValues values) {
  return {.name = name, .declaration = share_stage(kind), .parameters = {std::move(values)}};
}

StageDefinition crop_stage(const std::string& name, const MarkedRegion& region) {
  Names texts;
  for (const Selection& range : ranges_of(region)) texts.push_back(range.text());
  return stage_of(name, "crop", {{"select", join(texts, ",")}});
}

/// A range of what an input already selects, as one of its file.
void narrow_selection(InputDefinition& input, Selection range) {
  const auto of_axis = [&](const Selection& one) { return one.axis == range.axis; };
  const auto latest = input.select | std::views::reverse;
  if (const auto before = std::ranges::find_if(latest, of_axis); before != latest.end()) {
    range.step = before->step;
    range.to = before->from + (range.to.value_or(0) - 1) * range.step + 1;
    range.from = before->from + range.from * range.step;
  }
  std::erase_if(input.select, of_axis);
  input.select.push_back(range);
}

void shift_centres(std::span<StageDefinition> stages, const MarkedRegion& region) {
  for (const Selection& range : ranges_of(region)) {
    const char* name = range.axis == "column" ? "center" : range.axis == "row" ? "center_row" : "";
    for (StageDefinition& stage : stages) {
      if (stage.parameters.has(name) && !stage.declaration->reference_spec)
        stage.parameters.values[name] =
            stage.parameters.real(name) - static_cast<double>(range.from);
    }
  }
}

bool is_same_detector(const ArraySpec& a, const ArraySpec& b) {
  return a.rank() == 3 && b.rank() == 3 && a.find_axis("column") == 2 &&
         b.find_axis("column") == 2 && a.extent(1) == b.extent(1) && a.extent(2) == b.extent(2);
}

const Step* decay_remover(const execute::PartialPlan& planned, const std::string& key) {
  const Plan& plan = planned.plan;
  const auto step = std::ranges::find_if(plan.steps, [&](const Step& one) {
    return one.declaration == share_stage("remove_beam_decay") && plan.specs.contains(key) &&
           is_same_detector(plan.specs.at(key), plan.specs.at(one.inputs.at("input")));
  });
  return step == plan.steps.end() ? nullptr : &*step;
}

std::size_t place_of(const Pipeline& pipeline, const std::string& name) {
  return &pipeline.stage(name, "the region") - pipeline.stages.data();
}

/// A stage whose slices are centred on the axis makes the least of those that hold the region.
std::string crop_within_centred(Pipeline& pipeline, MarkedRegion region) {
  const Index size = region.planned.plan.specs.at(region.key).extent(2);
  Index margin = size;
  for (const int axis : region.axes)
    margin = std::min({margin, region.box[axis].from, size - region.box[axis].to});
  for (const int axis : region.axes)
    region.box[axis] = {region.box[axis].from - margin, region.box[axis].to - margin};
  find_named(pipeline.stages, region.planned.maker(region.key)->name)->parameters.values["size"] =
      size - 2 * margin;
  return crop_to(pipeline, region);
}

}  // namespace

std::string crop_to(Pipeline& pipeline, const MarkedRegion& region) {
  const std::string owner = split(region.key, '.').front();
  const edit::Specs& specs = region.planned.plan.specs;
  if (find_named(pipeline.inputs, owner)) {
    // Flats and darks are cut with their scan.
    const bool part =
        std::ranges::count(scan_parts(), owner) > 0 && find_named(pipeline.inputs, "scan");
    const std::string name = part ? "scan" : owner;
    edit::absorb_selections(pipeline, specs);
    for (const Selection& range : ranges_of(region))
      narrow_selection(*find_named(pipeline.inputs, name), range);
    shift_centres(pipeline.stages, region);
    return name;
  }
  const Step* maker = region.planned.maker(region.key);
  if (!maker || maker->outputs.front() != region.key)
    throw InputError("only an input or a stage's first output can be cropped");
  const std::string name = edit::free_name(pipeline, "crop");
  const std::size_t place = place_of(pipeline, owner) + 1;
  shift_centres(std::span(pipeline.stages).subspan(place), region);
  edit::insert(pipeline, crop_stage(name, region), place, specs);
  return name;
}

bool takes_air_region(const execute::PartialPlan& planned, const std::string& key) {
  return decay_remover(planned, key) != nullptr;
}

std::string take_air_from(Pipeline& pipeline, const MarkedRegion& region) {
  const Step* remover = decay_remover(region.planned, region.key);
  if (!remover) throw InputError("no stage removes the beam's change from this scan");
  const std::string scan = edit::source_of_stage(pipeline, place_of(pipeline, remover->name));
  const std::string before = split(remover->inputs.at("decay"), '.').front();
  find_named(pipeline.stages, remover->name)->inputs.erase("decay");
  // The earlier measure goes, with the stages of an earlier region.
  for (const std::string& name : Names{before, "air_rows", "air"}) {
    const StageDefinition* stage = find_named(pipeline.stages, name);
    if (stage && (name == before || find_named(pipeline.stages, "air")))
      edit::remove(pipeline, place_of(pipeline, name));
  }
  std::array measures{
      crop_stage(edit::free_name(pipeline, "air"), region),
      stage_of(edit::free_name(pipeline, "air_rows"), "reduce",
               {{"op", "mean"}, {"axis", "column"}}),
      stage_of(edit::free_name(pipeline, "decay"), "reduce", {{"op", "mean"}, {"axis", "row"}})};
  measures[0].inputs["input"] = {scan, ""};
  const auto place =
      pipeline.stages.begin() + static_cast<Index>(place_of(pipeline, remover->name));
  place->inputs["input"] = {scan, ""};
  place->inputs["decay"] = {measures[2].name, ""};
  pipeline.stages.insert(place, measures.begin(), measures.end());
  return measures[2].name;
}

bool takes_volume_of_interest(const execute::PartialPlan& planned, const std::string& key) {
  const Step* maker = planned.maker(key);
  return maker && maker->outputs.front() == key && !maker->declaration->reference_spec &&
         find_named(maker->declaration->parameters, "size") &&
         planned.plan.specs.at(maker->inputs.at("input")).find_axis("angle") &&
         planned.plan.specs.at(key).find_axis("z") == 0;
}

std::string reconstruct_only(Pipeline& pipeline, const MarkedRegion& region) {
  const Step& maker = *region.planned.maker(region.key);
  const ArraySpec& spec = region.planned.plan.specs.at(region.key);
  if (region.axes != std::vector{1, 2})
    throw InputError("draw a volume of interest on a slice, in y and x");
  if (!find_named(maker.declaration->parameters, "voxel"))
    return crop_within_centred(pipeline, region);
  const Index size = std::max(region.box[1].size(), region.box[2].size());
  const double voxel =
      maker.parameters.real("voxel", spec.axes[2].spacing > 0 ? spec.axes[2].spacing : 1);
  Parameters& parameters = find_named(pipeline.stages, maker.name)->parameters;
  for (const int axis : region.axes) {
    const Index first = region.box[axis].from - (size - region.box[axis].size()) / 2;
    const std::string& name = spec.axes[axis].name;
    parameters.values[name] = maker.parameters.real(name, 0) +
                              voxel * static_cast<double>(2 * first + size - spec.extent(axis)) / 2;
  }
  parameters.values["size"] = size;
  return maker.name;
}

const Step* stage_with_axis(const execute::PartialPlan& planned, const std::string& key) {
  const Plan& plan = planned.plan;
  const Step* last = nullptr;
  bool sees_it = false;
  for (const Step& step : plan.steps) {
    if (step.declaration->reference_spec ||
        (!step.references.contains("center") && !step.parameters.has("center")))
      continue;
    last = &step;
    sees_it =
        sees_it || (plan.specs.contains(key) &&
                    is_same_detector(plan.specs.at(key), plan.specs.at(step.inputs.at("input"))));
  }
  return sees_it ? last : nullptr;
}

}  // namespace lockstep::api
