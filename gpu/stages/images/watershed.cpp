#include "core/stages/images/stages.hpp"
#include "gpu/stages/images/stages.hpp"

namespace lockstep::gpu {

void watershed(Task& task) {
  const Parameters& given = task.parameters();
  const Relief relief{task.input<float>(),
                      elements_of(task, "mask", task.spec("mask").dtype),
                      images::volumes_of(task.spec(), given),
                      given.choice("connectivity") == "full",
                      given.real("depth"),
                      given.real("share")};
  label_basins(relief, task.output<std::int32_t>(), task.output<std::int64_t>(1));
}

}  // namespace lockstep::gpu
