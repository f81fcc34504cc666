// SIRT (Gilbert 1972) is the additive update with all views in one subset.

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/iterative.hpp"

namespace lockstep::gpu {

void sirt_start(Task& task) { start_ordered_subsets(task, Update::additive); }
void sirt_step(Task& task) { step_ordered_subsets(task, Update::additive); }
void sirt_finish(Task& task) { write_without_margin(task, task.input<float>("solution")); }

}  // namespace lockstep::gpu
