#include "core/stages/images/stages.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/resample.hpp"

namespace lockstep::cpu {

void affine(HostTask& task) {
  resample(task, images::warp_of("affine", specs_of(task.inputs), task.parameters()));
}

}  // namespace lockstep::cpu
