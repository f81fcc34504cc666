// CGLS solves for the change from the first guess. The bounds apply only at the end.

#include "gpu/solvers/cgls.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/iterative.hpp"

namespace lockstep::gpu {

void ct_cgls_start(Task& task) {
  count_not_finite(task);
  const ScanProblem problem(task);
  const LinearOperator<float>& a = problem.model;
  const DeviceBuffer<float> guess(a.domain);
  const DeviceBuffer<float> residual(a.range);
  problem.first_guess(task, 0, guess.data());
  a.forward(guess.data(), residual.data());
  Vectors<float>::axpby(residual.data(), a.range, 1, problem.finite_scan().data(), -1,
                        residual.data());
  Cgls<float>::start(task, a, residual.data(), false);
}

void ct_cgls_step(Task& task) {
  Cgls<float>::step(task, ScanProblem(task).model, power(task.parameters().real("damping")));
}

void ct_cgls_finish(Task& task) {
  const ScanProblem problem(task);
  const Index voxels = problem.model.domain;
  const DeviceBuffer<float> x(voxels);
  problem.first_guess(task, 0, x.data());
  Vectors<float>::axpby(x.data(), voxels, 1, x.data(), 1, task.input<float>("solution"));
  constrain(problem.constraints, x.data(), voxels, 0, x.data());
  write_without_margin(task, x.data());
}

}  // namespace lockstep::gpu
