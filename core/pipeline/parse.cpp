#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

// toml++ asserts that a table's name begins like a key, and with NDEBUG assumes that it does. With
// both turned off, it goes on to report the mistake.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include "core/base/error.hpp"
#include "core/pipeline/comments.hpp"
#include "core/pipeline/user/declare.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/user_kinds.hpp"

namespace lockstep {
namespace {

constexpr Index current_format = 1;

class Parser {
 public:
  Parser(const std::filesystem::path& file, std::filesystem::path folder, bool recorded)
      : pipeline_{.file = file}, folder_(std::move(folder)), recorded_(recorded) {}

  Pipeline parse(const std::string& text) {
    toml::table root;
    try {
      root = toml::parse(text);
    } catch (const toml::parse_error& error) {
      refuse(error.source(), std::string(error.description()));
    }
    check_format(root);
    for (const auto& [key, node] : root) {
      if (key != "format" && key != "inputs" && key != "stage") {
        refuse(key.source(), unknown_name("key", key.str(), {"format", "inputs", "stage"}));
      }
    }
    if (const toml::node* inputs = root.get("inputs")) {
      if (!inputs->is_table()) refuse(inputs->source(), "inputs must be a table, [inputs]");
      for (const auto& [key, node] : in_file_order(*inputs->as_table())) add_input(*key, *node);
    }
    const toml::node* stages = root.get("stage");
    if (!stages || !stages->is_array_of_tables()) {
      refuse((stages ? stages : &root)->source(), "a pipeline needs stages, each headed [[stage]]");
    }
    for (const toml::node& stage : *stages->as_array()) add_stage(*stage.as_table());
    read_comments(pipeline_, text);
    return std::move(pipeline_);
  }

 private:
  using KeyAndValue = std::pair<const toml::key*, const toml::node*>;

  static std::vector<KeyAndValue> in_file_order(const toml::table& table) {
    std::vector<KeyAndValue> entries;
    for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
    std::sort(entries.begin(), entries.end(), [](const KeyAndValue& a, const KeyAndValue& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    return entries;
  }

  [[nodiscard]] std::string where(const toml::source_region& region) const {
    return fmt::format("{}:{}:{}", pipeline_.file.string(), region.begin.line, region.begin.column);
  }

  [[noreturn]] void refuse(const toml::source_region& region, const std::string& message) const {
    throw InputError(where(region) + ": " + message);
  }

  [[nodiscard]] Setting setting_of(const toml::node& node) const {
    std::ostringstream shown;
    if (node.is_table() || node.is_array()) {
      shown << (node.is_table() ? "a table" : "a list");
    } else {
      shown << toml::node_view<const toml::node>(node);
    }
    Setting setting{where(node.source()),
                    shown.str(),
                    node.value_exact<bool>(),
                    node.value_exact<Index>(),
                    std::nullopt,
                    node.value_exact<std::string>(),
                    {}};
    if (node.is_number()) setting.number = node.value<double>();
    setting.folder = folder_;
    setting.recorded = recorded_;
    if (const toml::array* list = node.as_array()) {
      setting.is_list = true;
      for (const toml::node& item : *list) setting.items.push_back(setting_of(item));
    }
    if (const toml::table* table = node.as_table()) {
      setting.is_table = true;
      for (const auto& [key, value] : in_file_order(*table))
        setting.put(std::string(key->str()), setting_of(*value));
    }
    return setting;
  }

  void check_format(const toml::table& root) const {
    const toml::node* node = root.get("format");
    if (!node) refuse(root.source(), "a pipeline starts with the line: format = 1");
    const Setting format = setting_of(*node);
    if (format.integer > current_format) {
      format.refuse(fmt::format("format {} needs a newer Lockstep; this one reads format {}",
                                format.shown, current_format));
    }
    if (format.integer != current_format) format.refuse("format must be 1, not " + format.shown);
  }

  void check_new_name(const std::string& name, const toml::source_region& region) const {
    if (!is_identifier(name)) {
      refuse(region, fmt::format("'{}' must be made of letters, digits and underscores", name));
    }
    if (find_named(pipeline_.inputs, name) || find_named(pipeline_.stages, name)) {
      refuse(region, fmt::format("'{}' is already in use; give this stage an id of its own", name));
    }
  }

  void add_input(const toml::key& name, const toml::node& node) {
    InputDefinition input{.name = std::string(name.str()), .origin = where(name.source())};
    check_new_name(input.name, name.source());

    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, value] : in_file_order(*table)) {
        input.set(std::string(key->str()), setting_of(*value), folder_);
      }
    } else {
      input.set("path", setting_of(node), folder_);
    }
    pipeline_.inputs.push_back(std::move(input));
  }

  void add_stage(const toml::table& table) {
    const toml::node* kind_node = table.get("kind");
    if (!kind_node) refuse(table.source(), "this stage has no kind; `lockstep stages` lists them");
    const std::string kind = setting_of(*kind_node).as_text("kind");
    StageDefinition stage{.name = kind, .origin = where(table.source())};
    Setting rest = setting_of(table);
    if (find_named(user::kinds, kind)) {
      stage.code = {.origin = stage.origin, .is_table = true};
      for (const std::string& key : user::code_keys(kind)) {
        if (const Setting* value = rest.find(key)) stage.code.put(key, *value);
        rest.erase(key);
      }
      stage.declaration = user::declare(kind, stage.code);
    } else {
      try {
        stage.declaration = share_stage(kind);
      } catch (const InputError& error) {
        refuse(kind_node->source(), error.what());
      }
    }
    const toml::node* id = table.get("id");
    if (id) stage.name = setting_of(*id).as_text("id");
    check_new_name(stage.name, (id ? id : kind_node)->source());
    for (const Setting& value : rest.members) {
      if (value.name != "kind" && value.name != "id") stage.set(value.name, value);
    }
    pipeline_.stages.push_back(std::move(stage));
  }

  Pipeline pipeline_;
  std::filesystem::path folder_;
  bool recorded_;
};

}  // namespace

Pipeline parse_pipeline(const std::string& text, const std::filesystem::path& file,
                        const std::optional<std::filesystem::path>& folder, bool recorded) {
  return Parser(file, folder.value_or(file.parent_path()), recorded).parse(text);
}

Names code_paths_in(const std::string& text, const std::filesystem::path& file) try {
  const toml::table root = toml::parse(text);
  Names paths;
  for (std::size_t i = 0; const auto stage = root["stage"][i]; ++i) {
    for (const auto& path : {stage["file"], stage["reference"]["file"]}) {
      if (path && stage["enabled"].value_or(true)) paths.push_back(path.value_or(std::string()));
    }
  }
  return paths;
} catch (const toml::parse_error& error) {
  throw InputError(fmt::format("{}: {}", file.string(), error.description()));
}

Pipeline read_pipeline(const std::filesystem::path& file) {
  constexpr std::uintmax_t largest = 1U << 22U;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  std::ifstream stream;
  if (!error) stream.open(file, std::ios::binary);
  if (error || !stream) {
    throw InputError(fmt::format("cannot read the pipeline {}: {}", file.string(),
                                 error ? error.message() : system_message()));
  }
  std::string text(std::min(size, largest), '\0');
  stream.read(text.data(), std::ssize(text));
  if (size > largest || text.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{} is not a pipeline, which is TOML text in UTF-8; data is given with --input NAME=PATH",
        file.string()));
  }
  return parse_pipeline(text, file);
}

}  // namespace lockstep
