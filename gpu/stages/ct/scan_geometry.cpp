#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void scan_geometry(Task& task) { task.pass_on("input", "output"); }

}  // namespace lockstep::gpu
