#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/stage/parameters.hpp"

namespace lockstep {

/// A value from a pipeline file or the command line, in each reading that it allows.
struct Setting {
  std::string origin;  ///< "ct.toml:12:1" or "--set recon.size=593", to begin messages with.
  std::string shown;
  std::optional<bool> flag;
  std::optional<Index> integer;
  std::optional<double> number;
  std::optional<std::string> text;
  std::vector<Setting> items;  ///< Of a list, or of a text with commas.
  std::string name;            ///< Its key, in a table.
  bool is_list = false;
  bool is_table = false;
  std::vector<Setting> members;
  std::filesystem::path folder;  ///< What a relative path in it starts from.
  bool recorded = false;         ///< It is from a baseline, so its code may include no other file.

  /// Command-line text has no type, so it is read as whatever its key needs.
  static Setting from_argument(const std::string& origin, const std::string& text);

  /// These throw InputError, naming the key, if the value has no such reading.
  [[nodiscard]] bool as_flag(const std::string& key) const;
  [[nodiscard]] double as_number(const std::string& key) const;
  [[nodiscard]] std::string as_text(const std::string& key) const;
  [[nodiscard]] ParameterValue as_parameter(const ParameterDeclaration& parameter) const;
  [[nodiscard]] const std::vector<Setting>& as_table() const;

  /// Anything but a list is a list of one.
  [[nodiscard]] std::vector<Setting> as_list() const {
    return is_list ? items : std::vector{*this};
  }

  [[nodiscard]] const Setting* find(const std::string& key) const {
    return find_named(members, key);
  }
  [[nodiscard]] const Setting& require(const std::string& key) const;
  void put(const std::string& key, Setting value);
  void erase(const std::string& key);

  /// Refuses anything but a table of these keys.
  void allow_only(const Names& keys, const std::string& what) const;

  /// On one line, as a pipeline would have it.
  [[nodiscard]] std::string toml() const;

  /// Throws InputError with the origin before the message.
  [[noreturn]] void refuse(const std::string& message) const;
};

std::string toml_string(const std::string& text);

}  // namespace lockstep
