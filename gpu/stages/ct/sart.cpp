// SART (Andersen and Kak 1984) is the additive update, one subset of the views at a time.

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/iterative.hpp"

namespace lockstep::gpu {

void sart_start(Task& task) { start_ordered_subsets(task, Update::additive); }
void sart_step(Task& task) { step_ordered_subsets(task, Update::additive); }
void sart_finish(Task& task) { write_without_margin(task, task.input<float>("solution")); }

}  // namespace lockstep::gpu
