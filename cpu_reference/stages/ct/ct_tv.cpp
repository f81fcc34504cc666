#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/solvers/proximal.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/scan_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// The port "pace" holds the step size, and "amount" that times the weight of TV.
void start_ct_tv(HostTask& task) {
  with_scan_problem(task, Phase::start, [&]<class T>(const ScanProblem<T>& problem) {
    start_from_zero(task);
    const LinearOperator<T>& a = problem.system;
    const Parameters& given = task.parameters();
    const Wide<T> step_size =
        given.has("step_size")
            ? given.real("step_size")
            : ratio<Wide<T>>(1, greatest_magnitude(a.adjoint(problem.ray_lengths())));
    const Wide<T> scale = given.has("data_scale") ? given.real("data_scale")
                                                  : greatest_magnitude(a.adjoint(problem.scan));
    for (const char* port : {"solution", "ahead"}) store(task, port, problem.first_guess(0));
    store_number(task, "pace", step_size);
    store_number(task, "amount", step_size * given.real("weight") * scale);
  });
}

void step_ct_tv(HostTask& task) {
  with_scan_problem(task, Phase::step, [&]<class T>(const ScanProblem<T>& problem) {
    const ct::ProjectionGeometry& geometry = problem.geometry;
    const Volumes shape = geometry.planar
                              ? Volumes{geometry.depth, 1, geometry.height, geometry.width}
                              : Volumes{1, geometry.depth, geometry.height, geometry.width, 3};
    const auto weight = static_cast<T>(number(task, "amount"));
    // The dual field carries on from the step before, so a few steps on it are enough.
    const auto denoise = [&](const Vector<T>& x) {
      Vector<T> dual = load<T>(task, "dual");
      for (int i = 0; i < ct::variation_steps; ++i)
        dual = tv_dual_step(x, std::move(dual), shape, weight);
      store(task, "dual", dual);
      return problem.constrained(tv_primal(x, dual, shape, weight));
    };
    step_fista<T>(task, problem.system, problem.scan, static_cast<T>(number(task, "pace")),
                  {{{"solution", "ahead"}, denoise}}, FistaResidual::misfit);
  });
}

}  // namespace

SolverPhases ct_tv() { return {start_ct_tv, step_ct_tv, finish_with_solution}; }

}  // namespace lockstep::cpu
