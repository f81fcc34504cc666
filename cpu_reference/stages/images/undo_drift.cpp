#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/resample.hpp"

namespace lockstep::cpu {

void undo_drift(HostTask& task) {
  resample(task, images::undo_drift_warp(specs_of(task.inputs), task.parameters()));
}

}  // namespace lockstep::cpu
