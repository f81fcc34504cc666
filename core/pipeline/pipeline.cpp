#include "core/pipeline/pipeline.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/base/error.hpp"
#include "core/pipeline/user/declare.hpp"
#include "core/stages/catalog.hpp"

namespace lockstep {
namespace {

/// Changes a stage's kind. It keeps the inputs and parameters that the new kind also has.
void set_kind(StageDefinition& stage, const Setting& value) {
  const std::string kind = value.as_text("kind");
  const Declared before = stage.declaration;
  try {
    stage.declaration = share_stage(kind);
  } catch (const InputError& error) {
    value.refuse(error.what());
  }
  const StageDeclaration& now = *stage.declaration;
  const auto is_gone = [&](const auto& entry) {
    const ParameterDeclaration* same = find_named(now.parameters, entry.first);
    return !same || same->type != find_named(before->parameters, entry.first)->type;
  };
  std::erase_if(stage.parameters.values, is_gone);
  std::erase_if(stage.references, is_gone);
  std::erase_if(stage.inputs,
                [&](const auto& wire) { return !find_named(now.inputs, wire.first); });
  for (const auto& [name, kept] : stage.parameters.values) {
    try {
      find_named(now.parameters, name)->check(kept);
    } catch (const InputError& error) {
      value.refuse(fmt::format("as a {}, {}; set that first", kind, error.what()));
    }
  }
}

void set_parameter(StageDefinition& stage, const ParameterDeclaration& parameter,
                   const Setting& value) {
  stage.parameters.values.erase(parameter.name);
  stage.references.erase(parameter.name);
  if (parameter.type == ParameterType::real && value.text && value.text->starts_with('@')) {
    stage.references[parameter.name] = {value.text->substr(1), value.origin};
    return;
  }
  if (parameter.type == ParameterType::real && !value.number) {
    value.refuse(fmt::format("{} must be {} or a stage's result, \"@ID\", not {}", parameter.name,
                             parameter.allowed(), value.shown));
  }
  stage.parameters.values.emplace(parameter.name, value.as_parameter(parameter));
}

void set_code(StageDefinition& stage, const std::string& key, Setting value) {
  if (key == "entry" || key == "file") value.is_list = false;  // A comma is then part of the name.
  if (key == "grid" || key == "threads") stage.code.erase(key == "grid" ? "threads" : "grid");
  stage.code.put(key, std::move(value));
  stage.declaration = user::declare(stage.declaration->name, stage.code);
}

void describe_elements(InputDefinition& input, const std::string& key, const Setting& value) {
  const auto count = [&](const Setting& item, Index least) {
    if (item.integer.value_or(-1) < least)
      item.refuse(fmt::format("{} takes integers from {} up, not {}", key, least, item.shown));
    return item.integer.value_or(0);
  };
  if (key == "type") {
    input.type = find_dtype(value.as_text(key));
    if (!input.type) value.refuse(unknown_name("type", value.as_text(key), dtype_names()));
  } else if (key == "shape") {
    input.shape.clear();
    for (const Setting& item : value.as_list()) input.shape.push_back(count(item, 1));
  } else if (key == "offset") {
    input.offset = count(value, 0);
  } else if (key == "views_per_volume") {
    input.views_per_volume = count(value, 2);
  } else {
    input.big_endian = value.as_flag(key);
  }
}

}  // namespace

void InputDefinition::set(const std::string& key, const Setting& value,
                          const std::filesystem::path& base) {
  if (key == "path") {
    path = value.as_text(key);
    folder = base;
    origin = value.origin;
    start = stop = std::nullopt;
    values.reset();
  } else if (key == "values") {
    values = value;
    path.clear();
  } else if (key == "type" || key == "shape" || key == "offset" || key == "big_endian" ||
             key == "views_per_volume") {
    describe_elements(*this, key, value);
  } else if (key == "dataset") {
    dataset = value.as_text(key);
  } else if (key == "unit") {
    unit = value.as_text(key);
  } else if (key == "start" || key == "stop") {
    (key == "start" ? start : stop) = value.as_number(key);
  } else if (key == "endpoint") {
    endpoint = value.as_flag(key);
  } else if (key == "axes") {
    axes.clear();
    for (const Setting& item : value.as_list()) {
      for (const std::string& axis : split(item.as_text(key), ',')) axes.push_back(axis);
    }
  } else if (key == "spacing") {
    spacing.clear();
    for (const Setting& item : value.as_list()) {
      if (spacing.emplace_back(item.as_number(key)) <= 0) value.refuse("spacing must be above 0");
    }
  } else if (key == "select") {
    select.clear();
    for (const Setting& item : value.as_list()) {
      select.push_back(Selection::parse(item.as_text(key), value.origin));
    }
  } else {
    value.refuse(unknown_name(
        "input key", key,
        {"path", "dataset", "axes", "spacing", "select", "unit", "start", "stop", "endpoint",
         "values", "type", "shape", "offset", "big_endian", "views_per_volume"}));
  }
}

void StageDefinition::set(const std::string& key, const Setting& value) {
  Names keys = declaration->reference_spec ? user::code_keys(declaration->name) : Names();
  if (std::ranges::count(keys, key) > 0) {
    set_code(*this, key, value);
  } else if (key == "kind" && !declaration->reference_spec) {
    set_kind(*this, value);
  } else if (key == "enabled") {
    enabled = value.as_flag(key);
  } else if (key == "tolerance") {
    if (tolerance.emplace(value.as_number(key)) < 0) value.refuse("tolerance must be 0 or more");
  } else if (find_named(declaration->inputs, key)) {
    inputs[key] = {value.as_text(key), value.origin};
  } else if (const auto* parameter = find_named(declaration->parameters, key)) {
    set_parameter(*this, *parameter, value);
  } else {
    for (const ParameterDeclaration& other : declaration->parameters) keys.push_back(other.name);
    for (const Port& port : declaration->inputs) keys.push_back(port.name);
    keys.insert(keys.end(), {"enabled", "tolerance"});
    value.refuse(unknown_name(declaration->name + " parameter", key, keys));
  }
}

const StageDefinition& Pipeline::stage(const std::string& id, const std::string& origin) const {
  if (const StageDefinition* found = find_named(stages, id)) return *found;
  throw InputError(origin + ": " + unknown_name("stage", id, names_of(stages)));
}

Names Pipeline::code_files() const {
  Names files;
  for (const StageDefinition& stage : stages) {
    for (const Setting* table : {&stage.code, stage.code.find("reference")}) {
      const Setting* given = table && stage.enabled ? table->find("file") : nullptr;
      if (!given) continue;
      std::string name = given->as_text("file");
      if (!name.starts_with(user::example_prefix))
        name = std::filesystem::absolute(given->folder / name).lexically_normal();
      if (std::ranges::count(files, name) == 0) files.push_back(name);
    }
  }
  return files;
}

Names scan_parts() { return {"flats", "darks", "angles"}; }

}  // namespace lockstep
