#include "gpu/operators/projector.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void project_adjoint(Task& task) {
  const auto* scan = task.input<float>();
  keep_finite(scan, task.spec().size(), nullptr, task.tally("not_finite"));
  prepared_projector(task, task.spec(), task.call().outputs[0]).adjoint(scan, task.output<float>());
}

}  // namespace lockstep::gpu
