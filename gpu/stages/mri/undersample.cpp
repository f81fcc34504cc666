#include "core/stages/mri/definitions.hpp"
#include "gpu/operators/mask.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void undersample(Task& task) {
  const ArraySpec& spec = task.spec();
  const std::vector<std::uint8_t> kept = mri::kept_lines(spec, task.parameters());
  const Volumes rows{std::ssize(kept) / spec.extent(-2),
                     spec.size() / spec.extent(-1) / std::ssize(kept), spec.extent(-2),
                     2 * spec.extent(-1)};
  with_precision(task, [&]<class T>(T) {
    operators::line_mask<T>(rows, DeviceBuffer(kept).data())
        .forward(task.parts<T>("input", true), task.output<T>());
  });
}

}  // namespace lockstep::gpu
