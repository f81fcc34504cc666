#pragma once

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Copies to each element of the output the one of the input that the axes' maps lead to.
void remap(HostTask& task, const std::vector<images::AxisMap>& maps);

}  // namespace lockstep::cpu
