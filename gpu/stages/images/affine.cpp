#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void affine(Task& task) { warp(task, images::affine_warp(task.specs(), task.parameters())); }

}  // namespace lockstep::gpu
