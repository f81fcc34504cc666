#include "cpu_reference/operators/centred_fft.hpp"

#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void centred_fft(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto fft = operators::centred_fft<T>(
        mri::space_of(task.input().spec(), task.parameters()), task.monitor);
    const auto& transform =
        task.parameters().choice("direction") == "inverse" ? fft.adjoint : fft.forward;
    store(task, "output", transform(load<std::complex<T>>(task, "input")));
  });
}

}  // namespace lockstep::cpu
