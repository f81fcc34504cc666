#include "gpu/stages/images/watershed.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void watershed(Task& task) {
  const Parameters& given = task.parameters();
  const HeightMap height_map{task.input<float>(),
                             real_array_of(task, "mask", task.spec("mask").dtype),
                             images::volumes_of(task.spec(), given),
                             given.choice("connectivity") == "full",
                             given.real("depth"),
                             given.real("share")};
  label_basins(height_map, task.output<std::int32_t>(), task.output<std::int64_t>(1));
}

}  // namespace lockstep::gpu
