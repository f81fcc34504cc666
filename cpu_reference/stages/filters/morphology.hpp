#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Writes the erosion, dilation, opening or closing, by the task's window and border. `op` is as
/// the parameter of `morphology`.
void apply_morphology(HostTask& task, const std::string& op);

}  // namespace lockstep::cpu
