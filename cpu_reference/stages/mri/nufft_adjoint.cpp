#include "cpu_reference/operators/nufft.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void nufft_adjoint(HostTask& task) {
  const Array& trajectory = task.inputs.at("trajectory");
  const mri::Sampling sampling = mri::sampling_of(task.outputs[0].spec(), trajectory.spec());
  with_precision(task, [&]<class T>(T) {
    auto values = load<std::complex<T>>(task, "input");
    if (task.inputs.contains("weights")) {
      const Vector<T> weights = load<T>(task, "weights");
      each(sampling.values(), [&, samples = sampling.samples](Index i) {
        values[i] *= weights[sampling.frames.of(i / samples) * samples + i % samples];
      });
    }
    store(
        task, "output",
        NonCartesian<T>::nufft(coordinates_of(trajectory), sampling, task.monitor).adjoint(values));
  });
}

}  // namespace lockstep::cpu
