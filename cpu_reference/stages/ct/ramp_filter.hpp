#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Filters the lines into the output, by the task's window and padding, and scales each view.
/// `arc_step` is the angle between a curved detector's columns.
void ramp_filter(HostTask& task, const Array& lines, const std::vector<long double>& scales,
                 double arc_step = 0);

}  // namespace lockstep::cpu
