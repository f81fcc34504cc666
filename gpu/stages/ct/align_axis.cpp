#include "core/stages/ct/align_axis.hpp"

#include <cmath>

#include "gpu/stages/ct/kernels.hpp"
#include "gpu/stages/ct/parallel_stages.hpp"
#include "gpu/stages/ct/stages.hpp"

namespace lockstep::gpu {

void align_axis(Task& task) {
  if (task.parameters().real("tilt") == 0) return copy_input(task);
  const ct::LeaningAxis axis(task.call());
  turn_views(scan_of(task),
             {axis.center, axis.center_row, axis.first_row, std::cos(axis.tilt),
              std::sin(axis.tilt) * axis.aspect, std::sin(axis.tilt) / axis.aspect},
             task.output<float>());
}

}  // namespace lockstep::gpu
