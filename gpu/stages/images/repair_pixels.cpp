#include "gpu/stages/images/repair_pixels.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void repair_pixels(Task& task) {
  with_precision(task, [&]<class T>(T) {
    replace_odd_pixels(task.input<T>(), images::volumes_of(task.spec(), 2),
                       task.parameters().real("factor"), task.output<T>());
  });
}

}  // namespace lockstep::gpu
