#include "core/stages/ct/align_axis.hpp"

#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/align_axis.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void align_axis(Task& task) {
  if (task.parameters().real("tilt") == 0) return copy_input(task);
  const ct::LeaningAxis axis(task.call());
  rotate_views(scan_of(task),
               {axis.center, axis.center_row, axis.first_row, std::cos(axis.tilt),
                std::sin(axis.tilt) * axis.aspect, std::sin(axis.tilt) / axis.aspect},
               task.output<float>());
}

}  // namespace lockstep::gpu
