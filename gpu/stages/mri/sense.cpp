#include "gpu/solvers/cgls.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void sense_start(Task& task) {
  const KspaceProblem problem(task);
  Cgls<float>::start(task, problem.model, problem.samples, false);
}

void sense_step(Task& task) {
  const KspaceProblem problem(task);
  Cgls<float>::step(
      task, problem.model,
      task.parameters().real("weight") * squared_norm_bound(problem.layout, problem.maps));
}

void sense_finish(Task& task) { task.pass_on("solution", "output"); }

}  // namespace lockstep::gpu
