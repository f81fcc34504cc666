#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"

namespace lockstep::cpu {

void encode_adjoint(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    store(task, "output",
          MriProblem<T>(task).encoding.adjoint(load<std::complex<T>>(task, "input")));
  });
}

}  // namespace lockstep::cpu
