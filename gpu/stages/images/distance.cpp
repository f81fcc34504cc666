#include "gpu/stages/images/distance.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void distance(Task& task) {
  const Volumes shape = images::volumes_of(task.spec(), task.parameters());
  measure_distances(real_array_of(task, "input", task.spec().dtype), shape,
                    images::relative_spacing(task.spec(), shape.dimensions), task.output<float>(),
                    task.launch_progress(shape.longest()));
}

}  // namespace lockstep::gpu
