#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/pipeline/center.hpp"
#include "core/pipeline/further_inputs.hpp"

namespace lockstep {

Names further_inputs(const Pipeline& pipeline) {
  Names names = scan_parts();
  for (const StageDefinition& stage : pipeline.stages) {
    for (const Port& port : stage.declaration->inputs) {
      const auto wire = stage.inputs.find(port.name);
      const bool open = wire == stage.inputs.end() || find_named(pipeline.stages, port.name);
      if (open && port.name != "input" && std::ranges::count(names, port.name) == 0)
        names.push_back(port.name);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return find_named(pipeline.inputs, name); });
  return names;
}

namespace {

/// Finds the input of that name, or adds one of the further inputs, which then replaces any stage
/// of the same name.
InputDefinition& input_named(Pipeline& pipeline, const std::string& name, const std::string& origin,
                             const char* what, Names also_valid) {
  if (InputDefinition* input = find_named(pipeline.inputs, name)) return *input;
  const Names further = further_inputs(pipeline);
  if (std::ranges::count(further, name) > 0) {
    auto stage = std::ranges::find(pipeline.stages, name, &StageDefinition::name);
    if (stage != pipeline.stages.end()) stage = pipeline.stages.erase(stage);
    if (stage != pipeline.stages.end()) stage->inputs.emplace("input", Wire{name, origin});
    return pipeline.inputs.emplace_back(InputDefinition{.name = name, .origin = origin});
  }
  for (const InputDefinition& input : pipeline.inputs) also_valid.push_back(input.name);
  for (const std::string& one : further) {
    if (std::ranges::count(also_valid, one) == 0) also_valid.push_back(one);
  }
  throw InputError(origin + ": " + unknown_name(what, name, also_valid));
}

std::size_t position_of(const Pipeline& pipeline, const std::string& id, const char* flag) {
  return &pipeline.stage(id, fmt::format("{} {}", flag, id)) - pipeline.stages.data();
}

}  // namespace

std::pair<std::string, std::string> split_assignment(const std::string& text, char separator,
                                                     const std::string& origin, const char* form) {
  const std::size_t at = text.find(separator);
  if (at == 0 || at == std::string::npos || at + 1 == text.size()) {
    throw InputError(fmt::format("{}: expected {}", origin, form));
  }
  return {text.substr(0, at), text.substr(at + 1)};
}

Pipeline with_overrides(Pipeline pipeline, const Overrides& overrides) {
  for (const std::string& text : overrides.inputs) {
    const std::string origin = "--input " + text;
    const auto [name, path] = split_assignment(text, '=', origin, "NAME=PATH, as in scan=data.h5");
    // A replacement file inherits none of the keys that described the pipeline's own file.
    input_named(pipeline, name, origin, "input", {}) = {
        .name = name, .origin = origin, .path = path};
  }
  for (const std::string& text : overrides.settings) {
    const std::string origin = "--set " + text;
    constexpr const char* form = "ID.PARAM=VALUE, as in recon.center=296";
    const auto [target, written] = split_assignment(text, '=', origin, form);
    const auto [id, key] = split_assignment(target, '.', origin, form);
    const Setting value = Setting::from_argument(origin, written);
    if (StageDefinition* stage = find_named(pipeline.stages, id)) {
      set_with_center(pipeline, *stage, key, value);
    } else {
      input_named(pipeline, id, origin, "stage or input", names_of(pipeline.stages))
          .set(key, value, {});
    }
  }
  for (const std::string& text : overrides.select) {
    pipeline.select.push_back(Selection::parse(text, "--select " + text));
  }
  for (const std::string& id : overrides.skip) {
    pipeline.stages[position_of(pipeline, id, "--skip")].enabled = false;
  }
  if (!overrides.until.empty()) {
    pipeline.stages.resize(position_of(pipeline, overrides.until, "--until") + 1);
  }
  return pipeline;
}

}  // namespace lockstep
