#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void flip(Task& task) { move_elements(task, images::flip_maps(task.spec(), task.parameters())); }

}  // namespace lockstep::gpu
