#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

void flat_field(HostTask& task);
void minus_log(HostTask& task);
void remove_stripes(HostTask& task);
void find_center(HostTask& task);
void fbp_filter(HostTask& task);
void backproject(HostTask& task);

/// Filters the lines into the output, by the task's window and padding, and scales each view.
void ramp_filter(HostTask& task, const Array& lines, const std::vector<long double>& scales);

/// Writes the first output, from the costs in the second.
void choose_center(HostTask& task);

inline std::vector<Implementation> tomography_stages() {
  return {{"flat_field", flat_field},         {"minus_log", minus_log},
          {"remove_stripes", remove_stripes}, {"find_center", find_center},
          {"fbp_filter", fbp_filter},         {"backproject", backproject}};
}

}  // namespace lockstep::cpu
