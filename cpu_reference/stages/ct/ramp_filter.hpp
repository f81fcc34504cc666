#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Filters the lines into the output, by the task's window and padding, and scales each view.
void ramp_filter(HostTask& task, const Array& lines, const std::vector<long double>& scales);

}  // namespace lockstep::cpu
