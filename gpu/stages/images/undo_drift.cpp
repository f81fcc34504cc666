#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void undo_drift(Task& task) {
  warp(task, images::undo_drift_warp(task.specs(), task.parameters()));
}

}  // namespace lockstep::gpu
