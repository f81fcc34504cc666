#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void undo_drift(Task& task) {
  warp(task, images::warp_of("undo_drift", task.specs(), task.parameters()));
}

}  // namespace lockstep::gpu
