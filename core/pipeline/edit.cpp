#include "core/pipeline/edit.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/pipeline/center.hpp"
#include "core/pipeline/user/declare.hpp"

namespace lockstep::edit {
namespace {

std::string above(const Pipeline& pipeline, std::size_t index) {
  if (index > 0) return pipeline.stages[index - 1].name;
  if (find_named(pipeline.inputs, "scan")) return "scan";
  return pipeline.inputs.empty() ? "" : pipeline.inputs.front().name;
}

/// Applies a change while every stage names its main input explicitly. Afterwards, the names that
/// the order of the stages implies are removed again.
void with_wires_shown(Pipeline& pipeline, const std::function<void()>& change) {
  for (std::size_t i = 0; i < pipeline.stages.size(); ++i)
    pipeline.stages[i].inputs.emplace("input", Wire{above(pipeline, i)});
  change();
  for (std::size_t i = 0; i < pipeline.stages.size(); ++i) {
    std::erase_if(pipeline.stages[i].inputs, [&](const auto& wire) {
      return wire.first == "input" && wire.second.origin.empty() &&
             (wire.second.source.empty() || wire.second.source == above(pipeline, i));
    });
  }
}

const ArraySpec* result_of(const Pipeline& pipeline, const std::string& name, const Specs& specs) {
  const StageDefinition* stage = find_named(pipeline.stages, name);
  const auto spec =
      specs.find(stage ? name + "." + stage->declaration->outputs.front().name : name);
  return spec == specs.end() ? nullptr : &spec->second;
}

bool is_measure(const ArraySpec& spec) { return spec.rank() == 0 || is_table_of_measures(spec); }

bool would_measure(const StageDefinition& stage, const ArraySpec* input) try {
  if (!input) return false;
  InputSpecs inputs;
  for (const Port& port : stage.declaration->inputs) {
    if (!port.optional) inputs[port.name] = *input;
  }
  return is_measure(
      stage.declaration->derive(inputs, stage.declaration->with_defaults(stage.parameters))
          .outputs[0]);
} catch (const InputError&) {
  return false;
}

void redirect(Pipeline& pipeline, std::size_t first, const std::string& from,
              const std::string& to) {
  for (StageDefinition& stage : std::span(pipeline.stages).subspan(first)) {
    Wire& wire = stage.inputs.at("input");
    if (wire.source == from) wire = {to};
  }
}

void splice(Pipeline& pipeline, StageDefinition stage, std::size_t index, const Specs& specs) {
  const ArraySpec* previous = result_of(pipeline, above(pipeline, index), specs);
  const std::string source = index > 0 && previous && is_measure(*previous)
                                 ? source_of_stage(pipeline, index - 1)
                                 : above(pipeline, index);
  const ArraySpec* own = result_of({.stages = {stage}}, stage.name, specs);
  if (!(own ? is_measure(*own) : would_measure(stage, result_of(pipeline, source, specs))))
    redirect(pipeline, index, source, stage.name);
  stage.inputs["input"] = {source};
  pipeline.stages.insert(pipeline.stages.begin() + static_cast<Index>(index), std::move(stage));
}

StageDefinition bypass(Pipeline& pipeline, std::size_t index) {
  StageDefinition stage = pipeline.stages.at(index);
  pipeline.stages.erase(pipeline.stages.begin() + static_cast<Index>(index));
  redirect(pipeline, index, stage.name, stage.inputs.at("input").source);
  return stage;
}

bool comes_from(const Wire& wire, const std::string& name) {
  return wire.source == name || wire.source.starts_with(name + ".");
}

void clear(InputDefinition& input, const std::string& key) {
  if (key == "path") input.path.clear();
  if (key == "dataset") input.dataset.clear();
  if (key == "axes") input.axes.clear();
  if (key == "spacing") input.spacing.clear();
  if (key == "select") input.select.clear();
  if (key == "unit") input.unit.clear();
  if (key == "start") input.start.reset();
  if (key == "stop") input.stop.reset();
  if (key == "endpoint") input.endpoint = true;
}

}  // namespace

std::string free_name(const Pipeline& pipeline, const std::string& wanted) {
  std::string name = wanted;
  for (int n = 2; find_named(pipeline.inputs, name) || find_named(pipeline.stages, name); ++n)
    name = fmt::format("{}_{}", wanted, n);
  return name;
}

std::string source_of_stage(const Pipeline& pipeline, std::size_t index) {
  const auto& wires = pipeline.stages.at(index).inputs;
  return wires.contains("input") ? wires.at("input").source : above(pipeline, index);
}

void insert(Pipeline& pipeline, StageDefinition stage, std::size_t index, const Specs& specs) {
  stage.name = free_name(pipeline, stage.name);
  with_wires_shown(pipeline, [&] { splice(pipeline, stage, index, specs); });
}

void remove(Pipeline& pipeline, std::size_t index) {
  with_wires_shown(pipeline, [&] {
    const StageDefinition gone = bypass(pipeline, index);
    for (StageDefinition& stage : pipeline.stages) {
      std::erase_if(stage.references,
                    [&](const auto& wire) { return comes_from(wire.second, gone.name); });
      for (auto& [port, wire] : stage.inputs) {
        if (comes_from(wire, gone.name)) wire = {gone.inputs.at("input").source};
      }
    }
  });
}

void move(Pipeline& pipeline, std::size_t from, std::size_t to, const Specs& specs) {
  with_wires_shown(pipeline, [&] { splice(pipeline, bypass(pipeline, from), to, specs); });
}

void rename(Pipeline& pipeline, const std::string& from, const std::string& to) {
  if (!is_identifier(to)) throw InputError("a name is made of letters, digits and underscores");
  if (from != to && free_name(pipeline, to) != to)
    throw InputError("'" + to + "' is already in use");
  for (StageDefinition& stage : pipeline.stages) {
    if (stage.name == from) stage.name = to;
    for (auto* wires : {&stage.inputs, &stage.references}) {
      for (auto& [key, wire] : *wires) {
        if (comes_from(wire, from)) wire.source.replace(0, from.size(), to);
      }
    }
    // An unconnected secondary input finds the pipeline's input by name, so it now needs a wire.
    if (find_named(pipeline.inputs, from) && from != "input" &&
        find_named(stage.declaration->inputs, from))
      stage.inputs.emplace(from, Wire{to});
  }
  if (InputDefinition* input = find_named(pipeline.inputs, from)) input->name = to;
}

void set(Pipeline& pipeline, const std::string& name, const std::string& key,
         const std::string& text) try {
  const Setting value = Setting::from_argument("", text);
  if (InputDefinition* input = find_named(pipeline.inputs, name)) {
    text.empty() ? clear(*input, key) : input->set(key, value, input->folder);
  } else if (StageDefinition* stage = find_named(pipeline.stages, name); stage && text.empty()) {
    stage->inputs.erase(key);
    stage->references.erase(key);
    stage->parameters.values.erase(key);
    if (key == "tolerance") stage->tolerance.reset();
  } else if (stage) {
    set_with_center(pipeline, *stage, key, value);
  }
} catch (const PlacedError& error) {
  const std::string_view message = error.what();
  throw InputError(std::string(message.substr(message.starts_with(": ") ? 2 : 0)));
}

std::string text_of(const StageDefinition& stage, const std::string& key) {
  if (key == "tolerance") return stage.tolerance ? fmt::to_string(*stage.tolerance) : "";
  if (stage.inputs.contains(key)) return stage.inputs.at(key).source;
  if (stage.references.contains(key)) return "@" + stage.references.at(key).source;
  if (const Setting* code = stage.code.find(key)) return code->text.value_or(code->toml());
  const Parameters all = stage.declaration->with_defaults(stage.parameters);
  if (!all.has(key)) return "";
  const auto* word = std::get_if<std::string>(&all.values.at(key));
  return word ? *word : to_text(all.values.at(key));
}

std::string text_of(const InputDefinition& input, const std::string& key) {
  const auto number = [](std::optional<double> value) {
    return value ? fmt::to_string(*value) : "";
  };
  Names selections(input.select.size());
  std::ranges::transform(input.select, selections.begin(), &Selection::text);
  const std::map<std::string, std::string> texts{
      {"path", input.path},
      {"dataset", input.dataset},
      {"axes", join(input.axes)},
      {"spacing", fmt::format("{}", fmt::join(input.spacing, ", "))},
      {"select", join(selections)},
      {"unit", input.unit},
      {"start", number(input.start)},
      {"stop", number(input.stop)},
      {"endpoint", input.endpoint ? "true" : "false"}};
  return texts.at(key);
}

void absorb_selections(Pipeline& pipeline, const Specs& specs) {
  for (InputDefinition& input : pipeline.inputs) {
    if (input.values || !specs.contains(input.name) ||
        std::ranges::count(scan_parts(), input.name) > 0)
      continue;
    for (const Selection& selection : pipeline.select) {
      if (!specs.at(input.name).find_axis(selection.axis)) continue;
      std::erase_if(input.select, [&](const Selection& own) { return own.axis == selection.axis; });
      input.select.push_back(selection);
    }
  }
  pipeline.select.clear();
}

void reload_code(Pipeline& pipeline) {
  for (StageDefinition& stage : pipeline.stages) {
    if (stage.declaration->reference_spec)
      stage.declaration = user::declare(stage.declaration->name, stage.code);
  }
}

}  // namespace lockstep::edit
