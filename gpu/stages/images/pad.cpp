#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void pad(Task& task) { move_elements(task, images::pad_maps(task.spec(), task.parameters())); }

}  // namespace lockstep::gpu
