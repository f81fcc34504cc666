#include "core/images/stages.hpp"
#include "gpu/images/stages.hpp"

namespace lockstep::gpu {

void fill_holes(Task& task) {
  fill_enclosed(elements_of(task, "input", task.spec().dtype),
                images::volumes_of(task.spec(), task.parameters()), task.output<std::uint8_t>());
}

}  // namespace lockstep::gpu
