#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stage/checks.hpp"

namespace lockstep {

/// Allocates a call's buffers in host memory. If the call has checks, the buffers are poisoned and
/// lie between guards.
class HostInspection {
 public:
  explicit HostInspection(std::optional<Checks> checks)
      : checks_(checks), guard_bytes_(checks.value_or(Checks()).host_guard_bytes) {}

  /// Returns the array to use as a read-only input. With checks, it is a guarded copy.
  Array input(const std::string& name, const Array& array);

  /// Allocates an array filled with the poison `which`, or with zeros if there are no checks.
  Array blank(const std::string& name, const ArraySpec& spec, Poison Checks::* which);

  [[nodiscard]] std::vector<Fault> faults() const;

  /// Copies the arrays out of their guards, into memory that can be shared with another process.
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
  Index guard_bytes_;
  std::vector<Block> blocks_;
};

void fill_with(const Array& array, Poison word);

}  // namespace lockstep
