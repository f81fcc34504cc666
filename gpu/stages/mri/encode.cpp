#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void encode(Task& task) {
  KspaceProblem(task).model.forward(task.parts<float>("input", true), task.output<float>());
}

}  // namespace lockstep::gpu
