#include "core/stages/mri/arrange_samples.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/transpose.hpp"

namespace lockstep::gpu {

void arrange_samples(Task& task) {
  const auto [seen, order] = mri::sample_order(task.spec(), task.parameters());
  transpose_input(task, seen, order);
  task.pass_on("trajectory", "trajectory");
}

}  // namespace lockstep::gpu
