#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/array/dtype.hpp"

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

  /// Command-line text has no type, so it is read as whatever its key needs.
  static Setting from_argument(const std::string& origin, const std::string& text);

  /// These throw InputError, naming the key, if the value has no such reading.
  [[nodiscard]] bool as_flag(const std::string& key) const;
  [[nodiscard]] double as_number(const std::string& key) const;
  [[nodiscard]] std::string as_text(const std::string& key) const;

  /// Throws InputError with the origin before the message.
  [[noreturn]] void refuse(const std::string& message) const;
};

}  // namespace lockstep
