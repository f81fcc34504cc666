#include "gpu/stages/images/fill_holes.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void fill_holes(Task& task) {
  fill_enclosed(real_array_of(task, "input", task.spec().dtype),
                images::volumes_of(task.spec(), task.parameters()), task.output<std::uint8_t>());
}

}  // namespace lockstep::gpu
