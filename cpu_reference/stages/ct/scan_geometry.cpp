#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

/// The geometry is all in the attributes, which the declaration derives.
void scan_geometry(HostTask& task) {
  task.monitor.check();
  pass_on(task, "input", "output");
}

}  // namespace lockstep::cpu
