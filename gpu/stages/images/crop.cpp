#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/geometry.hpp"

namespace lockstep::gpu {

void crop(Task& task) { move_elements(task, images::crop_maps(task.spec(), task.parameters())); }

}  // namespace lockstep::gpu
