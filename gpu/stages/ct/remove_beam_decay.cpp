#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/beam_decay.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void remove_beam_decay(Task& task) {
  subtract_from_views(scan_of(task), task.input<float>("decay"), task.output<float>());
}

}  // namespace lockstep::gpu
