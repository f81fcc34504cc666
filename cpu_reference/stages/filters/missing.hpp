#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Runs any stage, and keeps NaN from spreading if its call asks for that.
void run_around_missing(HostTask& task, StageFunction filter);

}  // namespace lockstep::cpu
