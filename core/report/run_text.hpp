#pragma once

#include "core/execute/run.hpp"

namespace lockstep {

/// The backend, and a line for each stage, for a terminal.
std::string run_text(const BackendInfo& backend, const std::vector<StageRun>& stages);

}  // namespace lockstep
