#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void arrange_kspace(HostTask& task) {
  task.monitor.check();
  copy_elements(lockstep::transpose(task.input(),
                                    mri::arranged_order(task.input().spec(), task.parameters())),
                task.outputs[0]);
}

}  // namespace lockstep::cpu
