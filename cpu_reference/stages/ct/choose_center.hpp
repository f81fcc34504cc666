#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Writes to the first output the centre of least cost, refined by a parabola. The second output
/// holds the costs.
void choose_center(HostTask& task);

}  // namespace lockstep::cpu
