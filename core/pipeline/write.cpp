#include <utility>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/pipeline/comments.hpp"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

/// A path relative to `home` if the file is inside it, so that the folder can be moved. Any other
/// path is made absolute.
std::string path_from(const fs::path& home, const fs::path& folder, const std::string& path) {
  const fs::path whole = fs::absolute(folder / path);
  if (home.empty()) return whole;
  std::error_code unknown;
  if (fs::equivalent(home, fs::absolute(folder / "."), unknown) && fs::path(path).is_relative())
    return path;
  const fs::path inside = whole.lexically_relative(home);
  return inside.empty() || *inside.begin() == ".." ? whole : inside;
}

std::string input_text(const InputDefinition& input, const fs::path& home) {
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
  const std::string path = is_file ? path_from(home, input.folder, input.path) : input.path;
  add_text("path", path);
  add_text("dataset", input.dataset);
  if (input.values) keys.push_back("values = " + input.values->toml());
  if (input.type) add_text("type", name_of(*input.type));
  add_list("shape", input.shape, [](Index size) { return std::to_string(size); });
  if (input.offset > 0) keys.push_back(fmt::format("offset = {}", input.offset));
  if (input.big_endian) keys.emplace_back("big_endian = true");
  add_list("axes", input.axes, toml_string);
  add_list("spacing", input.spacing, [](double size) { return fmt::to_string(size); });
  add_list("select", input.select,
           [](const Selection& selection) { return toml_string(selection.text()); });
  if (input.views_per_volume > 0)
    keys.push_back(fmt::format("views_per_volume = {}", input.views_per_volume));
  add_text("unit", input.unit);
  if (input.start) keys.push_back(fmt::format("start = {}", *input.start));
  if (input.stop) keys.push_back(fmt::format("stop = {}", *input.stop));
  if (!input.endpoint) keys.emplace_back("endpoint = false");
  if (!home.empty() && keys.size() == 1 && !path.empty())
    return fmt::format("{} = {}\n", input.name, toml_string(path));
  return fmt::format("{} = {{ {} }}\n", input.name, join(keys));
}

std::string head_text(const Pipeline& pipeline, const fs::path& home) {
  std::string text = "format = 1\n\n[inputs]\n";
  for (const Selection& selection : pipeline.select)
    text += fmt::format("# with --select {}\n", toml_string(selection.text()));
  for (const InputDefinition& input : pipeline.inputs) text += input_text(input, home);
  return text;
}

std::string stage_lines(const StageDefinition& stage, bool spelled_out) {
  std::string text = "[[stage]]\n";
  const auto add = [&](const std::string& key, const std::string& value) {
    text += fmt::format("{} = {}\n", key, value);
  };
  if (spelled_out || stage.name != stage.declaration->name) add("id", toml_string(stage.name));
  add("kind", toml_string(stage.declaration->name));
  for (const auto& [port, wire] : stage.inputs) add(port, toml_string(wire.source));
  for (const Setting& member : stage.code.members) add(member.name, member.toml());
  const Parameters parameters =
      spelled_out ? stage.declaration->with_defaults(stage.parameters) : stage.parameters;
  for (const auto& [name, value] : parameters.values) {
    const auto* word = std::get_if<std::string>(&value);
    if (!stage.references.contains(name)) add(name, word ? toml_string(*word) : to_text(value));
  }
  for (const auto& [name, wire] : stage.references) add(name, toml_string("@" + wire.source));
  if (stage.tolerance) add("tolerance", fmt::to_string(*stage.tolerance));
  if (!stage.enabled) add("enabled", "false");
  return text;
}

/// Rewrites the paths of a stage's code files and include folders so that they work from `home`.
void rebase_paths(Setting& table, const fs::path& home) {
  if (Setting* file = find_named(table.members, "file")) {
    const std::string path = file->as_text("file");
    if (!path.starts_with(user::example_prefix)) file->text = path_from(home, file->folder, path);
  }
  if (Setting* reference = find_named(table.members, "reference")) rebase_paths(*reference, home);
  Setting* flags = find_named(table.members, "flags");
  if (!flags) return;
  Setting list{.name = flags->name, .is_list = true};
  std::string previous;
  for (const Setting& item : flags->text ? std::vector{*flags} : flags->as_list()) {
    for (std::string flag : split(item.as_text("flags"), flags->text ? ' ' : '\0')) {
      if (flag.empty()) continue;
      const bool after_option = std::exchange(previous, flag) == "-I";
      if (after_option) flag = path_from(home, item.folder, flag);
      if (flag.starts_with("-I") && flag.size() > 2)
        flag = "-I" + path_from(home, item.folder, flag.substr(2));
      list.items.push_back({.text = flag});
    }
  }
  *flags = list;
}

std::string commented(std::string lines, const std::vector<Comment>& comments) {
  lines.pop_back();
  return with_comments(lines, comments);
}

}  // namespace

std::string stage_text(const StageDefinition& stage) { return "\n" + stage_lines(stage, true); }

std::string pipeline_text(const Pipeline& pipeline) {
  std::string text = head_text(pipeline, {});
  for (const StageDefinition& stage : pipeline.stages) text += stage_text(stage);
  return valid_utf8(text);
}

std::string saved_text(const Pipeline& pipeline, const fs::path& folder) {
  const fs::path home = fs::absolute(folder / ".").lexically_normal();
  std::string text = commented(head_text(pipeline, home), pipeline.comments);
  for (StageDefinition stage : pipeline.stages) {
    rebase_paths(stage.code, home);
    text += "\n" + commented(stage_lines(stage, false), stage.comments);
  }
  return valid_utf8(text);
}

}  // namespace lockstep
