#pragma once

#include <string>

#include "core/worker/client.hpp"

namespace lockstep {

struct Checkup {
  std::string text;
  bool healthy = true;
};

/// Starts a backend, or else `cpu` and every GPU, and has each run a small stage.
Checkup check_up(const std::string& backend, const WorkerOptions& options);

}  // namespace lockstep
