
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/combination.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void combine_maps(Task& task) {
  const ArraySpec& spec = task.spec();
  const auto axis = spec.find_axis("map");
  if (!axis) return task.pass_on("input", "output");
  combine_sets(samples_of(task), task.call().outputs[0].size(), spec.extent(*axis),
               spec.stride(*axis), as_complex(task.output<float>()));
}

}  // namespace lockstep::gpu
