#include "gpu/stages/images/label.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void label(Task& task) {
  label_parts(real_array_of(task, "input", task.spec().dtype),
              images::volumes_of(task.spec(), task.parameters()),
              task.parameters().choice("connectivity") == "full", task.output<std::int32_t>(),
              task.output<std::int64_t>(1));
}

}  // namespace lockstep::gpu
