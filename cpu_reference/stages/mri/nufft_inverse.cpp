#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"

namespace lockstep::cpu {
namespace {

void start_nufft_inverse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    start_cgls(task, gridded_sampling(task, shared(load<T>(task, "toeplitz"))),
               load<std::complex<T>>(task, "input"), CglsResidual::first_gradient);
  });
}

void step_nufft_inverse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    step_cgls(task, gridded_sampling(task, shared(load<T>(task, "toeplitz"))), 0, true);
  });
}

void finish_nufft_inverse(HostTask& task) {
  task.monitor.check();
  pass_on(task, "solution", "output");
}

}  // namespace

SolverPhases nufft_inverse() {
  return {start_nufft_inverse, step_nufft_inverse, finish_nufft_inverse};
}

}  // namespace lockstep::cpu
