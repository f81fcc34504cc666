#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"

namespace lockstep::cpu {
namespace {

void start_sense(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const MriProblem<T> problem(task);
    if (!problem.kernels)
      return start_cgls(task, problem.encoding, problem.samples, CglsResidual::first_gradient);
    start_cgls(task, normal_equations(problem.encoding), problem.encoding.adjoint(problem.samples),
               CglsResidual::first_gradient);
  });
}

void step_sense(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const MriProblem<T> problem(task);
    const bool normal = problem.kernels != nullptr;
    step_cgls(task, normal ? normal_equations(problem.encoding) : problem.encoding,
              task.parameters().real("weight") * problem.gain() * problem.mean_sampling(), normal);
  });
}

void finish_sense(HostTask& task) {
  task.monitor.check();
  pass_on(task, "solution", "output");
}

}  // namespace

SolverPhases sense() { return {start_sense, step_sense, finish_sense}; }

}  // namespace lockstep::cpu
