#pragma once

#include <list>
#include <optional>
#include <string>

#include "core/stage/checks.hpp"
#include "gpu/stage/poison.hpp"

namespace lockstep::gpu {

using DeviceMemory = std::shared_ptr<void>;

/// Makes a call's buffers on the device: with checks, poisoned and between guards.
class Inspection final : public ScratchSource {
 public:
  explicit Inspection(std::optional<Checks> checks) : checks_(checks) {}

  /// An input, which the stage must leave as it is.
  DeviceMemory input(const std::string& name, const DeviceMemory& original, Index bytes);

  /// Memory that holds the given one of the checks' poisons; uninitialised if there are no checks.
  DeviceMemory blank(const std::string& name, Index bytes, Poison Checks::* which);

  DeviceMemory scratch(Index bytes) override;

  /// Call this last before a launch, and do not wait in between: any other kernel or copy may use
  /// shared memory, and an idle GPU goes to another process.
  void poison_shared_memory() const;

  /// Waits for the work, and gives the damage to guards and inputs.
  std::vector<Fault> faults();

 private:
  struct Block {
    std::string name;
    DeviceMemory whole;
    Index bytes;
    Poison guard;
    DeviceMemory original;
  };

  DeviceMemory guarded(const std::string& name, Index bytes);
  void examine(const Block& block);

  std::optional<Checks> checks_;
  std::list<Block> blocks_;
  std::size_t made_ = 0;
  std::vector<Fault> faults_;
};

}  // namespace lockstep::gpu
