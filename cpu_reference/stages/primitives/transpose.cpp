#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void transpose(HostTask& task) {
  task.monitor.check();
  task.outputs[0] = lockstep::transpose(
      task.input(), primitives::axis_order(task.input().spec(), task.parameters()));
}

}  // namespace lockstep::cpu
