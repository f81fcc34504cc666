#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void encode_adjoint(Task& task) {
  KspaceProblem(task).model.adjoint(task.parts<float>("input", true), task.output<float>());
}

}  // namespace lockstep::gpu
