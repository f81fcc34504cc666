#include "gpu/solvers/cgls.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void sense_start(Task& task) {
  const KspaceProblem problem(task);
  if (!problem.kernels) return Cgls<float>::start(task, problem.model, problem.samples, false);
  const DeviceBuffer<float> combined(problem.model.domain);
  problem.model.adjoint(problem.samples, combined.data());
  Cgls<float>::start(task, Cgls<float>::normal_equations(problem.model), combined.data(), false);
}

void sense_step(Task& task) {
  const KspaceProblem problem(task);
  const bool normal = problem.kernels != nullptr;
  const double gain = squared_norm_bound(problem.layout, problem.maps) * problem.mean_sampling();
  Cgls<float>::step(task, normal ? Cgls<float>::normal_equations(problem.model) : problem.model,
                    task.parameters().real("weight") * gain, normal);
}

void sense_finish(Task& task) { task.pass_on("solution", "output"); }

}  // namespace lockstep::gpu
