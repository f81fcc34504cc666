#pragma once

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Interpolates the input at the positions that the warp gives, plus the input "shifts" if any.
void resample(HostTask& task, const images::Warp& warp);

}  // namespace lockstep::cpu
