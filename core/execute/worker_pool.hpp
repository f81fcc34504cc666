#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/execute/schedule.hpp"

namespace lockstep::stream {

/// The processes that share a job. As it is, it stands for one alone.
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

/// This process's workers, and the memory that every worker of its team has at least.
struct WorkerPool {
  /// `memory` is what this process and its workers may take of the host's. Without it, the team's
  /// processes on this host share most of what is free.
  WorkerPool(std::vector<std::unique_ptr<Backend>> started, std::optional<Index> memory,
             const Communicator& all_ranks);

  [[nodiscard]] const BackendInfo& info() const { return workers.front()->info(); }

  std::vector<std::unique_ptr<Backend>> workers;
  const Communicator& ranks;
  Budget budget;
};

}  // namespace lockstep::stream
