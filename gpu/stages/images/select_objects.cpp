#include "gpu/stages/images/select_objects.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void select_objects(Task& task) {
  const Parameters& given = task.parameters();
  const Volumes shape = images::volumes_of(task.spec(), given);
  keep_objects(
      task.input<std::int32_t>(), shape,
      {given.integer("min_size"), given.has("max_size") ? given.integer("max_size") : shape.size(),
       given.choice("border") == "drop"},
      task.output<std::int32_t>(), task.output<std::int64_t>(1));
}

}  // namespace lockstep::gpu
