#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/execute/schedule.hpp"

namespace lockstep::execute {

/// The processes that share a job. This base class is a single process.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// Waits until each has given its text, and returns them all in the order of their ranks.
  [[nodiscard]] virtual Names gather(const std::string& own) const { return {own}; }

  [[nodiscard]] bool leads() const { return rank == 0; }

  int rank = 0;
  int size = 1;
  int rank_on_host = 0;
  int size_on_host = 1;
};

/// This process's workers, and the memory that every worker of all ranks has at least.
struct WorkerPool {
  /// `memory` is what this process and its workers may take of the host's.
  WorkerPool(std::vector<std::shared_ptr<Backend>> started, MemoryLimit memory,
             const Communicator& all_ranks);

  [[nodiscard]] const BackendInfo& info() const { return workers.front()->info(); }

  std::vector<std::shared_ptr<Backend>> workers;
  const Communicator& ranks;
  MemoryLimit limit;
  Budget budget;
};

}  // namespace lockstep::execute
