#pragma once

#include <optional>

#include "core/io/file.hpp"

namespace lockstep::io {

/// The entries of an EDF header or of an ESRF scan's .info file. The keys are in lower case.
struct EdfHeader {
  std::map<std::string, std::string> entries;

  /// Adds KEY = VALUE. Any other text is ignored.
  void add(std::string_view entry);

  /// The result is empty if the key is absent.
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
};

/// The header of each frame in an EDF file.
std::vector<EdfHeader> edf_headers(const Path& file);

}  // namespace lockstep::io
