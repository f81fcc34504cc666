#include "core/stages/images/stages.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/remap.hpp"

namespace lockstep::cpu {

void flip(HostTask& task) {
  remap(task, images::axis_maps("flip", task.input().spec(), task.parameters()));
}

}  // namespace lockstep::cpu
