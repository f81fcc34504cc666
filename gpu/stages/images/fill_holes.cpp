#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {

void fill_holes(Task& task) {
  fill_enclosed(elements_of(task, "input", task.spec().dtype),
                images::volumes_of(task.spec(), task.parameters()), task.output<std::uint8_t>());
}

}  // namespace lockstep::gpu
