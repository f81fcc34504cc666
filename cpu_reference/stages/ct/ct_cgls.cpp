#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/scan_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// CGLS solves for the departure from the first guess.
void start_ct_cgls(HostTask& task) {
  with_scan_problem(task, Phase::start, [&]<class T>(const ScanProblem<T>& problem) {
    start_cgls(task, problem.system,
               add(problem.scan, -1, problem.system.forward(problem.first_guess(0))),
               CglsResidual::first_gradient);
  });
}

void step_ct_cgls(HostTask& task) {
  with_scan_problem(task, Phase::step, [&]<class T>(const ScanProblem<T>& problem) {
    step_cgls(task, problem.system, squared<Wide<T>>(task.parameters().real("damping")));
  });
}

void finish_ct_cgls(HostTask& task) {
  with_scan_problem(task, Phase::finish, [&]<class T>(const ScanProblem<T>& problem) {
    Array whole(task.inputs.at("solution").spec());
    const Vector<T> solution =
        problem.constrained(add(problem.first_guess(0), 1, load<T>(task, "solution")));
    std::copy(solution.begin(), solution.end(), whole.writable<Stored<T>>().begin());
    write_without_margin(task, whole);
  });
}

}  // namespace

SolverPhases ct_cgls() { return {start_ct_cgls, step_ct_cgls, finish_ct_cgls}; }

}  // namespace lockstep::cpu
