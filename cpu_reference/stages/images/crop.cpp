#include "core/stages/images/stages.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/remap.hpp"

namespace lockstep::cpu {

void crop(HostTask& task) {
  remap(task, images::axis_maps("crop", task.input().spec(), task.parameters()));
}

}  // namespace lockstep::cpu
