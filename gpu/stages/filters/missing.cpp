#include "core/stages/filters/stages.hpp"
#include "gpu/stages/filters/kernels.hpp"
#include "gpu/stages/filters/stages.hpp"

namespace lockstep::gpu {

void run_around_missing(Task& task, void (*filter)(Task&)) {
  const auto filling = filters::filling_of(task.call(), task.specs());
  if (!filling) return filter(task);
  with_precision(task, [&]<class T>(T) {
    const Missing<T> missing{task.input<T>(), filling->shape};
    if (!missing.any()) return filter(task);
    const DeviceBuffer<T> filled(filling->shape.size());
    missing.fill(filling->reach, filled.data(), task.pace(filling->reach));
    task.replace_input("input", filled.data());
    filter(task);
    if (filling->restores) missing.restore(task.output<T>());
  });
}

}  // namespace lockstep::gpu
