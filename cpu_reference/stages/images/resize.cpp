#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/resample.hpp"

namespace lockstep::cpu {

void resize(HostTask& task) {
  resample(task, images::resize_warp(specs_of(task.inputs), task.parameters()));
}

}  // namespace lockstep::cpu
