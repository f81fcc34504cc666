#include "gpu/operators/nufft.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void nufft_adjoint(Task& task) {
  const Nufft plan = task.prepared([&] {
    return Nufft(points_of(task, "trajectory"),
                 mri::sampling_of(task.call().outputs[0], task.spec("trajectory")));
  });
  plan.adjoint(samples_of(task), task.has("weights") ? task.input<float>("weights") : nullptr,
               as_complex(task.output<float>()), task.launch_progress(1));
}

}  // namespace lockstep::gpu
