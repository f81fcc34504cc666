#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/remap.hpp"

namespace lockstep::cpu {

void crop(HostTask& task) {
  remap(task, images::crop_maps(task.input().spec(), task.parameters()));
}

}  // namespace lockstep::cpu
