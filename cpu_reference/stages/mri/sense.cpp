#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"

namespace lockstep::cpu {
namespace {

void start_sense(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const MriProblem<T> problem(task);
    start_cgls(task, problem.encoding, problem.samples, CglsResidual::first_gradient);
  });
}

void step_sense(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const MriProblem<T> problem(task);
    step_cgls(task, problem.encoding, task.parameters().real("weight") * problem.gain());
  });
}

void finish_sense(HostTask& task) {
  task.monitor.check();
  pass_on(task, "solution", "output");
}

}  // namespace

SolverPhases sense() { return {start_sense, step_sense, finish_sense}; }

}  // namespace lockstep::cpu
