#include "gpu/stages/filters/missing.hpp"

#include "core/stages/filters/definitions.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

void run_around_missing(Task& task, void (*filter)(Task&)) {
  if (!task.parameters().has("missing")) return filter(task);
  const auto filling = filters::filling_of(task.call(), task.specs());
  if (!filling || task.held_input().known_without_nan) return filter(task);
  with_precision(task, [&]<class T>(T) {
    // On an idle stream the wait is only for the search, which takes half as long as a copy.
    constexpr Index large = Index{1} << 22;
    const bool may_wait =
        task.waits() || (filling->shape.size() > large && cudaStreamQuery(stream()) == cudaSuccess);
    const DeviceBuffer<int> found(1);
    const Missing<T> missing{task.input<T>(), filling->shape, found.data()};
    missing.search();
    if (task.waits() && found.front() == 0) {
      task.held_input().known_without_nan = task.call().stage->is_phase;
      return filter(task);
    }
    const DeviceBuffer<T> filled(filling->shape.size());
    missing.fill(filling->reach, filled.data());
    task.replace_input<T>({missing.in, filled.data(), found.data()}, may_wait);
    filter(task);
    if (filling->restores) missing.restore(task.output<T>());
  });
}

}  // namespace lockstep::gpu
