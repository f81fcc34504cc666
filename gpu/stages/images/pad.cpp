#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void pad(Task& task) {
  move_elements(task, images::axis_maps("pad", task.spec(), task.parameters()));
}

}  // namespace lockstep::gpu
