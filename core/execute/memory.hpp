#pragma once

#include <filesystem>
#include <optional>

#include "core/execute/job.hpp"

namespace lockstep::execute {

/// How much of the host's memory a command may take, and where arrays go that exceed it.
struct MemoryLimit {
  Index bytes = 0;
  /// Work that is estimated not to fit is refused. Otherwise it is tried, if it cannot be split.
  bool strict = false;
  std::filesystem::path scratch;  ///< Empty for the temporary folder.
  std::optional<Index> device;    ///< The most that a job may take of each GPU.

  /// Whether an array of that size which exceeds the limit goes to scratch. Unless the limit is
  /// strict, it stays in memory if the folder lacks the room.
  [[nodiscard]] bool spills(Index array_bytes) const;
};

/// A strict limit of the `given` bytes, or else a share of four fifths of the free memory.
MemoryLimit memory_limit(std::optional<Index> given, Index processes = 1);

/// A GPU's memory, less an eighth for the driver and the libraries' plans; 0 with no GPU.
Index device_bytes(const BackendInfo& backend);

/// The bytes that a slab takes.
struct MemoryEstimate {
  Index moved = 0;    ///< What is read and written.
  Index arrays = 0;   ///< The most that the worker's arrays take at once.
  Index working = 0;  ///< The arrays, and the stages' scratch on a GPU.
  Index on_cpu = 0;   ///< The arrays, and the stages' scratch on the CPU.
};

MemoryEstimate estimate_memory(const Job& job, const SlabPlan& slab_plan);

/// The bytes that each worker has.
struct Budget {
  Index host = 0;
  std::optional<Index> device;  ///< Present if any worker has a GPU.
  bool on_host = false;         ///< Some worker computes in the host's memory.
  Index workers = 1;
  Index copies = 1;  ///< A check takes this many times what a run takes of the host.
  /// Less of the GPU is free than `device` says, so a stage that can work in parts should.
  bool crowded = false;
  /// A check has no room to redo a stage whole, so one that a survey lets be split should be.
  bool checks_slabs = false;

  /// With `overlapped`, one slab is read and another written while a third is computed.
  [[nodiscard]] Index host_bytes(const MemoryEstimate& need, bool overlapped) const;
  [[nodiscard]] bool holds(const MemoryEstimate& need, bool overlapped) const;

  /// The bytes that each worker has for the parts of a streamed stage. At least half of the host's
  /// are left for the arrays that such a stage keeps.
  [[nodiscard]] Index room_for_parts() const;
};

/// Takes off what unpacking the job's inputs needs and, if it is `checked`, what the reference
/// needs to redo a part, beyond the programs' own allowance. Throws OutOfMemory if a `strict`
/// budget has nothing left.
Budget less_overhead(Budget budget, const Job& job, bool checked, bool strict);

}  // namespace lockstep::execute
