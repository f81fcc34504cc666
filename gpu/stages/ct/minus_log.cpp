#include "gpu/stages/ct/minus_log.hpp"

#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void minus_log(Task& task) {
  if (ct::is_logged(task.spec(), task.parameters())) {
    for (const char* counter : {"floored", "not_finite"}) task.count(counter, 0);
    return copy_input(task);
  }
  negative_logarithm(task.input<float>(), task.output<float>(), task.spec().size(),
                     static_cast<float>(task.parameters().real("floor")), task.tally("floored"),
                     task.tally("not_finite"));
}

}  // namespace lockstep::gpu
