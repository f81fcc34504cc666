#include "gpu/solvers/cgls.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/system.hpp"

namespace lockstep::gpu {

void cgls_start(Task& task) {
  const LinearSystem system(task);
  Cgls<double>::start(task, system.a, system.rhs, true);
}

void cgls_step(Task& task) {
  const DeviceMatrix matrix = device_matrix_of(task);
  Cgls<double>::step(task, operators::matrix(matrix, {0, matrix.rows}),
                     power(task.parameters().real("damping")));
}

void cgls_finish(Task& task) { finish_system(task); }

}  // namespace lockstep::gpu
