#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/resample.hpp"

namespace lockstep::cpu {

void affine(HostTask& task) {
  resample(task, images::affine_warp(specs_of(task.inputs), task.parameters()));
}

}  // namespace lockstep::cpu
