#include "core/execute/partial_plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/pipeline/automatic.hpp"
#include "core/pipeline/implied.hpp"
#include "core/stages/linalg/definitions.hpp"

namespace lockstep::execute {
namespace {

std::size_t print_of(const Step& step, const PartialPlan& partial_plan) {
  std::string text = fmt::format("{} {} {}\n", step.declaration->name, step.code.toml(),
                                 step.tolerance.value_or(-1));
  for (const auto& [name, value] : step.parameters.values) text += name + to_text(value) + "\n";
  for (const auto* wires : {&step.inputs, &step.references}) {
    for (const auto& [name, key] : *wires)
      text += fmt::format("{} {}\n", name, partial_plan.fingerprints.at(key));
  }
  if (step.declaration->reference_spec) {
    const auto program =
        step.declaration->derive(partial_plan.plan.inputs_of(step), step.parameters).program;
    if (program) text += program->code.content;
    for (const std::string& file :
         Pipeline{.stages = {partial_plan.pipeline.stage(step.name, "")}}.code_files())
      text += file_stamp(file);
  }
  return std::hash<std::string>()(text);
}

/// The automatic parameters that are settled from the data while the inputs are opened.
std::string asked_of_inputs(const Pipeline& pipeline) {
  std::string asked;
  for (const char* name : {"margin", "detector", "origin"}) {
    if (is_automatic(pipeline, name)) asked += name;
  }
  return asked;
}

void plan_stages(PartialPlan& partial_plan) {
  Pipeline part = partial_plan.pipeline;
  const auto enabled = [](const StageDefinition& stage) { return stage.enabled; };
  for (std::size_t count = part.stages.size(); std::ranges::any_of(part.stages, enabled); --count) {
    try {
      partial_plan.plan =
          make_plan(part, [&](const Pipeline&) { return partial_plan.plan.sources; });
      return;
    } catch (const InputError& error) {
      StageDefinition& stage = part.stages[count - 1];
      partial_plan.culprit = stage.name;
      partial_plan.problem = error.stage() == stage.name ? error.cause() : error.what();
      for (const auto* wires : {&stage.inputs, &stage.references}) {
        for (const auto& [key, wire] : *wires) {
          if (partial_plan.problem.starts_with(wire.origin + ": "))
            partial_plan.problem.erase(0, wire.origin.size() + 2);
        }
      }
      stage = {.name = stage.name, .declaration = stage.declaration, .enabled = false};
    }
  }
}

}  // namespace

void PartialPlan::require_complete() const {
  if (!problem.empty()) throw InputError(culprit.empty() ? problem : culprit + ": " + problem);
  if (plan.steps.empty()) throw InputError("the pipeline has no stage to run");
}

const std::string& PartialPlan::result() const {
  require_complete();
  return plan.steps.back().outputs.front();
}

Plan PartialPlan::plan_for(const std::string& key) const {
  Plan part{.sources = plan.sources, .specs = plan.specs, .targets = {key}};
  std::set<std::string> needed{key};
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    if (std::ranges::none_of(step->outputs,
                             [&](const auto& output) { return needed.contains(output); }))
      continue;
    for (const std::string& input : step->needs()) needed.insert(input);
    part.steps.insert(part.steps.begin(), *step);
  }
  return part;
}

const Step* PartialPlan::maker(const std::string& key) const {
  return plan.sources.contains(key) ? nullptr : find_named(plan.steps, split(key, '.').front());
}

std::string Planner::file_stamps() const {
  std::string stamps;
  for (const auto& [key, source] : sources_) stamps += lockstep::file_stamps(source);
  return stamps;
}

void Planner::open(const Pipeline& pipeline) {
  const bool sparse = std::ranges::any_of(pipeline.stages, [](const StageDefinition& stage) {
    return stage.enabled && linalg::takes_sparse(*stage.declaration);
  });
  const std::string text = pipeline_text({.inputs = pipeline.inputs, .select = pipeline.select}) +
                           (sparse ? "sparse" : "") + asked_of_inputs(pipeline);
  if (text == opened_ && stamps_ == file_stamps()) return;
  sources_ = pipeline.inputs.empty() ? Sources() : open_(pipeline);
  opened_ = text;
  stamps_ = file_stamps();
}

PartialPlan Planner::operator()(const Pipeline& pipeline) {
  PartialPlan partial_plan{pipeline};
  try {
    open(pipeline);
  } catch (const InputError& error) {
    partial_plan.culprit = error.stage();
    partial_plan.problem = error.cause();
    return partial_plan;
  }
  const std::hash<std::string> hash;
  partial_plan.plan.sources = sources_;
  for (const auto& [key, source] : sources_) {
    partial_plan.plan.specs.emplace(key, source.spec);
    partial_plan.fingerprints[key] = hash(opened_ + stamps_ + key);
  }
  plan_stages(partial_plan);
  for (const Step& step : partial_plan.plan.steps) {
    // A PSF that the plan made follows from its stage's parameters, its image and any file.
    if (const auto made = partial_plan.plan.sources.find(psf_key(step.name));
        made != partial_plan.plan.sources.end()) {
      Step alone = step;
      alone.inputs.erase("psf");
      partial_plan.fingerprints[made->first] =
          hash(fmt::format("{} {}", print_of(alone, partial_plan), made->second.file.string()));
    }
    const std::size_t print = partial_plan.fingerprints[step.name] = print_of(step, partial_plan);
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
      partial_plan.fingerprints[step.outputs[i]] = hash(fmt::format("{}.{}", print, i));
  }
  return partial_plan;
}

}  // namespace lockstep::execute
