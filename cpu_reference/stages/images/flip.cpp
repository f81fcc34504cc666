#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/remap.hpp"

namespace lockstep::cpu {

void flip(HostTask& task) {
  remap(task, images::flip_maps(task.input().spec(), task.parameters()));
}

}  // namespace lockstep::cpu
