#include "gpu/stages/filters/missing.hpp"

#include "core/stages/filters/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

void run_around_missing(Task& task, void (*filter)(Task&)) {
  const auto filling = filters::filling_of(task.call(), task.specs());
  if (!filling) return filter(task);
  with_precision(task, [&]<class T>(T) {
    const Missing<T> missing{task.input<T>(), filling->shape};
    if (count_nan(missing.in, missing.shape.size()) == 0) return filter(task);
    const DeviceBuffer<T> filled(filling->shape.size());
    missing.fill(filling->reach, filled.data(), task.launch_progress(filling->reach));
    task.replace_input("input", filled.data());
    filter(task);
    if (filling->restores) missing.restore(task.output<T>());
  });
}

}  // namespace lockstep::gpu
