#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stage/checks.hpp"

namespace lockstep {

/// Makes a call's buffers in host memory: with checks, poisoned and between guards.
class HostInspection {
 public:
  explicit HostInspection(std::optional<Checks> checks) : checks_(checks) {}

  /// An array that the stage must leave as it is.
  Array input(const std::string& name, const Array& array);

  /// Memory that holds the given one of the checks' poisons; zeros if there are no checks.
  Array blank(const std::string& name, const ArraySpec& spec, Poison Checks::* which);

  [[nodiscard]] std::vector<Fault> faults() const;

  /// The arrays without their guards, in memory that can cross to another process.
  [[nodiscard]] std::vector<Array> release(std::vector<Array> arrays) const;

 private:
  struct Block {
    std::string name;
    Memory whole;
    Poison guard;
    std::optional<Array> original;
  };

  Array guarded(const std::string& name, const ArraySpec& spec, Poison guard);

  std::optional<Checks> checks_;
  std::vector<Block> blocks_;
};

void fill_with(const Array& array, Poison word);

}  // namespace lockstep
