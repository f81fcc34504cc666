#include "cpu_reference/operators/nufft.hpp"

#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void nufft(HostTask& task) {
  const Array& trajectory = task.inputs.at("trajectory");
  with_precision(task, [&]<class T>(T) {
    const auto transform = NonCartesian<T>::nufft(
        coordinates_of(trajectory), mri::sampling_of(task.input().spec(), trajectory.spec()),
        task.monitor);
    store(task, "output", transform.forward(load<std::complex<T>>(task, "input")));
  });
}

}  // namespace lockstep::cpu
