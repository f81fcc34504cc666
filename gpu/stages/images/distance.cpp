#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {

void distance(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), task.parameters());
  measure_distances(elements_of(task, "input", task.spec().dtype), shape,
                    images::relative_spacing(task.spec(), shape.dimensions), task.output<float>(),
                    task.pace(shape.longest()));
}

}  // namespace lockstep::gpu
