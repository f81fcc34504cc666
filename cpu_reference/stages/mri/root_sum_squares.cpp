#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void root_sum_squares(HostTask& task) {
  const mri::KspaceLayout layout = mri::layout_of(task.input().spec());
  const Index voxels = layout.images.voxels();
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto images = load<std::complex<T>>(task, "input");
    store(task, "output", tabulate(layout.images.size(), [&](Index i) {
            Wide<T> sum = 0;
            for (Index coil = 0; coil < layout.coils; ++coil)
              sum += squared(images[(i / voxels * layout.coils + coil) * voxels + i % voxels]);
            return std::sqrt(sum);
          }));
  });
}

}  // namespace lockstep::cpu
