#include "core/stages/mri/definitions.hpp"
#include "gpu/operators/sense.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void centred_fft(Task& task) {
  operators::centred_fft(task.plans(), mri::space_of(task.spec(), task.parameters()),
                         task.parameters().choice("direction") == "inverse")
      .forward(task.parts<float>("input", true), task.output<float>());
}

}  // namespace lockstep::gpu
