#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Runs a stage on each frame by itself if its call asks for that, and otherwise once.
void run_by_frame(HostTask& task, const std::function<void(HostTask&)>& stage);

}  // namespace lockstep::cpu
