#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void flip(Task& task) {
  move_elements(task, images::axis_maps("flip", task.spec(), task.parameters()));
}

}  // namespace lockstep::gpu
