#include "gpu/operators/projector.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void project(Task& task) {
  const auto* volume = task.input<float>();
  keep_finite(volume, task.spec().size(), nullptr, task.tally("not_finite"));
  prepared_projector(task, task.call().outputs[0], task.spec())
      .forward(volume, task.output<float>());
}

}  // namespace lockstep::gpu
