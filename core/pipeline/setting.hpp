#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/stage/parameters.hpp"

namespace lockstep {

/// A value from a pipeline file or the command line, held as every type that it can be read as.
struct Setting {
  std::string origin;  ///< The start of messages, such as "ct.toml:12:1" or "--set recon.size=593".
  std::string shown;
  std::optional<bool> flag;
  std::optional<Index> integer;
  std::optional<double> number;
  std::optional<std::string> text;
  std::vector<Setting> items;  ///< The items of a list, or of a text with commas.
  std::string name;            ///< The value's key, if it is a member of a table.
  bool is_list = false;
  bool is_table = false;
  std::vector<Setting> members;
  std::filesystem::path folder;  ///< The folder that a relative path starts from.
  /// The value comes from a baseline, so the code that it names may include no other file.
  bool recorded = false;

  /// Command-line text has no type, so it is read as whatever its key needs.
  static Setting from_argument(const std::string& origin, const std::string& text);

  /// These throw InputError, naming the key, if the value cannot be read as that type.
  [[nodiscard]] bool as_flag(const std::string& key) const;
  [[nodiscard]] double as_number(const std::string& key) const;
  [[nodiscard]] std::string as_text(const std::string& key) const;
  [[nodiscard]] ParameterValue as_parameter(const ParameterDeclaration& parameter) const;
  [[nodiscard]] const std::vector<Setting>& as_table() const;

  /// The items of a list. Any other value counts as a list of one item.
  [[nodiscard]] std::vector<Setting> as_list() const {
    return is_list ? items : std::vector{*this};
  }

  [[nodiscard]] const Setting* find(const std::string& key) const {
    return find_named(members, key);
  }
  [[nodiscard]] const Setting& require(const std::string& key) const;
  void put(const std::string& key, Setting value);
  void erase(const std::string& key);

  /// Throws InputError unless the value is a table whose keys are all among `keys`.
  void allow_only(const Names& keys, const std::string& what) const;

  /// The value as one line of TOML.
  [[nodiscard]] std::string toml() const;

  /// Throws InputError with the origin before the message.
  [[noreturn]] void refuse(const std::string& message) const;
};

std::string toml_string(const std::string& text);

}  // namespace lockstep
