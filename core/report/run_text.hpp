#pragma once

#include "core/execute/run.hpp"

namespace lockstep {

/// The backend, and a line for each stage, for a terminal.
std::string run_text(const BackendInfo& backend, const std::vector<StageRun>& stages);

/// For a series, the numbers that the stages found in each scan. It is empty for a single scan.
std::string volumes_text(const std::map<Index, std::vector<StageRun>>& volumes);

}  // namespace lockstep
