#pragma once

#include <optional>
#include <string>

#include "core/base/index.hpp"

namespace lockstep {

/// A range of one axis, written AXIS=FROM:TO. TO is excluded, and either end may be left out.
struct Selection {
  std::string axis;
  Index from = 0;
  std::optional<Index> to;
  std::string origin;

  static Selection parse(const std::string& text, const std::string& origin);
  [[nodiscard]] std::string text() const;
};

}  // namespace lockstep
