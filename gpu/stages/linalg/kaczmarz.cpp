#include "core/stages/linalg/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/ratios.hpp"
#include "gpu/stages/linalg/system.hpp"

namespace lockstep::gpu {

void kaczmarz_start(Task& task) {
  task.clear_outputs();
  LinearSystem(task).matrix.row_norms(task.result<double>("norms"));
}

void kaczmarz_step(Task& task) {
  const LinearSystem system(task);
  const DeviceMatrix& matrix = system.matrix;
  const Index count = matrix.columns * matrix.parts;
  const double* norms = task.input<double>("norms");
  const double* from = task.parts<double>("solution");
  double* solution = task.result<double>("solution");
  const DeviceBuffer<double> weighted(matrix.rows * matrix.parts);
  const DeviceBuffer<double> direction(count);
  for (const Range rows : linalg::block_order(matrix.rows, task.parameters())) {
    task.progress(0, 1);
    const LinearOperator<double> block = operators::matrix(matrix, rows);
    block.forward(from, weighted.data());
    const double descent = weigh_residuals(weighted.data(), system.rhs + rows.from * matrix.parts,
                                           norms + rows.from, rows.size(), matrix.parts);
    block.adjoint(weighted.data(), direction.data());
    const double length = quotient(descent, Vectors<double>::squared_norm(direction.data(), count));
    Vectors<double>::axpby(solution, count, 1, from, task.parameters().real("relaxation") * length,
                           direction.data());
    from = solution;
  }
  task.set_residual(system.misfit(solution));
}

void kaczmarz_finish(Task& task) { finish_system(task); }

}  // namespace lockstep::gpu
