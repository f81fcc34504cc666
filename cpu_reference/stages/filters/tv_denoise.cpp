#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/solvers/proximal.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
T variation_weight(const HostTask& task) {
  return static_cast<T>(task.parameters().real("strength") * task.parameters().real("noise"));
}

/// FISTA runs on the dual problem, whose unknown is a field of vectors no longer than 1.
void step_tv_denoise(HostTask& task) {
  const Volumes shape = volumes_of(task);
  with_precision(task, [&]<class T>(T) {
    const Vector<T> dual = tv_dual_step(load<T>(task, "input"), load<T>(task, "ahead"), shape,
                                        variation_weight<T>(task));
    const Vector<T> previous = advance_fista(task, {"dual", "ahead"}, dual);
    const auto gradient = operators::gradient<T>(shape);
    store_number(task, "residual",
                 relative_distance(gradient.adjoint(dual), gradient.adjoint(previous)));
  });
}

void finish_tv_denoise(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    store(task, "output",
          tv_primal(load<T>(task, "input"), load<T>(task, "dual"), volumes_of(task),
                    variation_weight<T>(task)));
  });
}

}  // namespace

SolverPhases tv_denoise() { return {start_from_zero, step_tv_denoise, finish_tv_denoise}; }

}  // namespace lockstep::cpu
