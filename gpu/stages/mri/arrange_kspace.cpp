#include "core/stages/mri/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/transpose.hpp"

namespace lockstep::gpu {

void arrange_kspace(Task& task) {
  transpose_input(task, task.spec(), mri::arranged_order(task.spec(), task.parameters()));
}

}  // namespace lockstep::gpu
