#include "gpu/operators/nufft.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void nufft(Task& task) {
  const Nufft plan = task.prepared([&] {
    return Nufft(points_of(task, "trajectory"),
                 mri::sampling_of(task.spec(), task.spec("trajectory")));
  });
  plan.forward(samples_of(task), as_complex(task.output<float>()), task.launch_progress(1));
}

}  // namespace lockstep::gpu
