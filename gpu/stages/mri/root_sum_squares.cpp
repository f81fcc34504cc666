#include "core/stages/mri/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/combination.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {

void root_sum_squares(Task& task) {
  const auto layout = mri::layout_of(task.spec());
  combine_coils(samples_of(task), layout.images.count, layout.coils, layout.images.voxels(),
                task.output<float>());
}

}  // namespace lockstep::gpu
