#include "gpu/stages/images/cast.hpp"

#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void cast(Task& task) {
  const ArraySpec& spec = task.spec();
  cast_elements({task.input_as("input", spec.dtype), spec.dtype, spec.size()}, task.output_memory(),
                task.call().outputs[0].dtype, task.parameters().real("step", 1),
                task.parameters().real("offset", 0));
}

}  // namespace lockstep::gpu
