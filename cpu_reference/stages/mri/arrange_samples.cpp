#include "core/stages/mri/arrange_samples.hpp"

#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void arrange_samples(HostTask& task) {
  task.monitor.check();
  const auto [seen, order] = mri::sample_order(task.input().spec(), task.parameters());
  copy_elements(lockstep::transpose(Array(seen, task.input().memory()), order), task.outputs[0]);
  pass_on(task, "trajectory", "trajectory");
}

}  // namespace lockstep::cpu
