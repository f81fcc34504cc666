#include <fmt/format.h>

#include "core/pipeline/pipeline.hpp"

namespace lockstep {
namespace {

std::string selection_text(const Selection& selection) {
  return fmt::format("{}={}:{}", selection.axis, selection.from,
                     selection.to ? std::to_string(*selection.to) : "");
}

std::string input_text(const InputDefinition& input) {
  Names keys;
  const auto add_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) keys.push_back(fmt::format("{} = {}", key, toml_string(text)));
  };
  const auto add_list = [&](const char* key, const auto& items, const auto& spell) {
    Names words;
    for (const auto& item : items) words.push_back(spell(item));
    if (!words.empty()) keys.push_back(fmt::format("{} = [{}]", key, join(words)));
  };
  const bool is_file = !input.path.empty() && !input.path.starts_with("sample:");
  add_text("path",
           is_file ? std::filesystem::absolute(input.folder / input.path).string() : input.path);
  add_text("dataset", input.dataset);
  if (input.values) keys.push_back("values = " + input.values->toml());
  if (input.type) add_text("type", name_of(*input.type));
  add_list("shape", input.shape, [](Index size) { return std::to_string(size); });
  if (input.offset > 0) keys.push_back(fmt::format("offset = {}", input.offset));
  if (input.big_endian) keys.emplace_back("big_endian = true");
  add_list("axes", input.axes, toml_string);
  add_list("spacing", input.spacing, [](double size) { return fmt::to_string(size); });
  add_list("select", input.select,
           [](const Selection& selection) { return toml_string(selection_text(selection)); });
  add_text("unit", input.unit);
  if (input.start) keys.push_back(fmt::format("start = {}", *input.start));
  if (input.stop) keys.push_back(fmt::format("stop = {}", *input.stop));
  if (!input.endpoint) keys.emplace_back("endpoint = false");
  return fmt::format("{} = {{ {} }}\n", input.name, join(keys));
}

}  // namespace

std::string stage_text(const StageDefinition& stage) {
  std::string text;
  const auto add = [&](const std::string& key, const std::string& value) {
    text += fmt::format("{} = {}\n", key, value);
  };
  add("id", toml_string(stage.name));
  add("kind", toml_string(stage.declaration->name));
  for (const auto& [port, wire] : stage.inputs) add(port, toml_string(wire.source));
  for (const Setting& member : stage.code.members) add(member.name, member.toml());
  for (const auto& [name, value] : stage.declaration->with_defaults(stage.parameters).values) {
    const auto* word = std::get_if<std::string>(&value);
    if (!stage.references.contains(name)) add(name, word ? toml_string(*word) : to_text(value));
  }
  for (const auto& [name, wire] : stage.references) add(name, toml_string("@" + wire.source));
  if (stage.tolerance) add("tolerance", fmt::to_string(*stage.tolerance));
  if (!stage.enabled) add("enabled", "false");
  return "\n[[stage]]\n" + text;
}

std::string pipeline_text(const Pipeline& pipeline) {
  std::string text = "format = 1\n\n[inputs]\n";
  for (const Selection& selection : pipeline.select)
    text += fmt::format("# with --select {}\n", toml_string(selection_text(selection)));
  for (const InputDefinition& input : pipeline.inputs) text += input_text(input);
  for (const StageDefinition& stage : pipeline.stages) text += stage_text(stage);
  return valid_utf8(text);
}

}  // namespace lockstep
