#include "cpu_reference/solvers/cgls.hpp"

#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/linear_system.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

void start_on_matrix(HostTask& task) {
  with_system(task, [&]<class E>(const SystemMatrix<E>& matrix, const Vector<E>& rhs) {
    start_cgls(task, operators::matrix(matrix), rhs, CglsResidual::lsqr);
  });
}

void step_on_matrix(HostTask& task) {
  with_system(task, [&]<class E>(const SystemMatrix<E>& matrix, const Vector<E>& /*rhs*/) {
    step_cgls(task, operators::matrix(matrix), squared<Real<E>>(task.parameters().real("damping")));
  });
}

}  // namespace

SolverPhases cgls() { return {start_on_matrix, step_on_matrix, finish_system}; }

}  // namespace lockstep::cpu
