#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/primitives/running.hpp"

namespace lockstep::cpu {

void scan(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    const bool inclusive = task.parameters().choice("mode") == "inclusive";
    run_along<T>(
        task,
        [&](Index i, T before, T after) {
          out[i] = static_cast<Stored<T>>(inclusive ? after : before);
        },
        [](Index, T) {});
  });
}

}  // namespace lockstep::cpu
