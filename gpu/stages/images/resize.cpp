#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void resize(Task& task) { warp(task, images::resize_warp(task.specs(), task.parameters())); }

}  // namespace lockstep::gpu
