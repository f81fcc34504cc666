// OSEM (Hudson and Larkin 1994) is the multiplicative update, one subset of the views at a time.

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/iterative.hpp"

namespace lockstep::gpu {

void osem_start(Task& task) { start_ordered_subsets(task, Update::multiplicative); }
void osem_step(Task& task) { step_ordered_subsets(task, Update::multiplicative); }
void osem_finish(Task& task) { write_without_margin(task, task.input<float>("solution")); }

}  // namespace lockstep::gpu
