#pragma once

#include "gpu/stages/ct/parallel_kernels.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

void flat_field(Task& task);
void minus_log(Task& task);
void remove_stripes(Task& task);
void find_center(Task& task);
void fbp_filter(Task& task);
void backproject(Task& task);

/// Filters the lines into the output, where they may be already, and scales each view.
void ramp_filter(Task& task, Scan scan, const std::vector<float>& scales);

inline std::vector<Implementation> tomography_stages() {
  return {{"flat_field", flat_field},         {"minus_log", minus_log},
          {"remove_stripes", remove_stripes}, {"find_center", find_center},
          {"fbp_filter", fbp_filter},         {"backproject", backproject}};
}

/// Makes the output the input, in float32.
inline void copy_input(Task& task) {
  copy_on_device(task.output<float>(), task.input<float>(), task.call().outputs[0].bytes());
}

inline Scan scan_of(Task& task) {
  return {task.input<float>(), task.spec().extent(0), task.spec().extent(1), task.spec().extent(2)};
}

}  // namespace lockstep::gpu
