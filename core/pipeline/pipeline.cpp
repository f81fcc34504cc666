#include "core/pipeline/pipeline.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/error.hpp"

namespace lockstep {
namespace {

std::vector<Setting> items_of(const Setting& value) {
  return value.items.empty() ? std::vector{value} : value.items;
}

ParameterValue read_value(const ParameterDeclaration& parameter, const Setting& value) {
  if (parameter.type == ParameterType::choice) {
    if (value.text) return *value.text;
  } else if (parameter.type == ParameterType::real) {
    if (value.number) return *value.number;
  } else if (value.integer) {
    return *value.integer;
  }
  const bool may_refer = parameter.type == ParameterType::real;
  throw InputError(fmt::format("{} must be {}{}, not {}", parameter.name, parameter.allowed(),
                               may_refer ? " or a stage's result, \"@ID\"" : "", value.shown));
}

void set_parameter(StageDefinition& stage, const ParameterDeclaration& parameter,
                   const Setting& value) {
  stage.parameters.values.erase(parameter.name);
  stage.references.erase(parameter.name);
  if (parameter.type == ParameterType::real && value.text && value.text->starts_with('@')) {
    stage.references[parameter.name] = {value.text->substr(1), value.origin};
    return;
  }
  try {
    const ParameterValue read = read_value(parameter, value);
    parameter.check(read);
    stage.parameters.values.emplace(parameter.name, read);
  } catch (const InputError& error) {
    value.refuse(error.what());
  }
}

}  // namespace

Selection Selection::parse(const std::string& text, const std::string& origin) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("{}: a selection is AXIS=FROM:TO with TO excluded, as in row=10:20, not '{}'",
                    origin, text));
  };
  const auto bound = [&](const std::string& digits) {
    const auto index = parse_integer(digits);
    if (!digits.empty() && (!index || *index < 0)) throw refuse();
    return index;
  };
  const Names sides = split(text, '=');
  if (sides.size() != 2) throw refuse();
  const Names ends = split(sides[1], ':');
  if (ends.size() != 2) throw refuse();
  return {sides[0], bound(ends[0]).value_or(0), bound(ends[1]), origin};
}

void InputDefinition::set(const std::string& key, const Setting& value,
                          const std::filesystem::path& base) {
  if (key == "path") {
    path = value.as_text(key);
    folder = base;
    origin = value.origin;
    start = stop = std::nullopt;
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
    for (const Setting& item : items_of(value)) {
      for (const std::string& axis : split(item.as_text(key), ',')) axes.push_back(axis);
    }
  } else if (key == "spacing") {
    spacing.clear();
    for (const Setting& item : items_of(value)) {
      if (spacing.emplace_back(item.as_number(key)) <= 0) value.refuse("spacing must be above 0");
    }
  } else if (key == "select") {
    select.clear();
    for (const Setting& item : items_of(value)) {
      select.push_back(Selection::parse(item.as_text(key), value.origin));
    }
  } else {
    value.refuse(unknown_name(
        "input key", key,
        {"path", "dataset", "axes", "spacing", "select", "unit", "start", "stop", "endpoint"}));
  }
}

void StageDefinition::set(const std::string& key, const Setting& value) {
  if (key == "enabled") {
    enabled = value.as_flag(key);
  } else if (key == "tolerance") {
    if (tolerance.emplace(value.as_number(key)) < 0) value.refuse("tolerance must be 0 or more");
  } else if (find_named(declaration->inputs, key)) {
    inputs[key] = {value.as_text(key), value.origin};
  } else if (const auto* parameter = find_named(declaration->parameters, key)) {
    set_parameter(*this, *parameter, value);
  } else {
    Names keys = names_of(declaration->parameters);
    for (const Port& port : declaration->inputs) keys.push_back(port.name);
    keys.insert(keys.end(), {"enabled", "tolerance"});
    value.refuse(unknown_name(declaration->name + " parameter", key, keys));
  }
}

const StageDefinition& Pipeline::stage(const std::string& id, const std::string& origin) const {
  if (const StageDefinition* found = find_named(stages, id)) return *found;
  throw InputError(origin + ": " + unknown_name("stage", id, names_of(stages)));
}

Names scan_parts() { return {"flats", "darks", "angles"}; }

}  // namespace lockstep
