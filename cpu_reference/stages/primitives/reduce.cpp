#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/primitives/running.hpp"

namespace lockstep::cpu {

void reduce(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    const Index count =
        task.parameters().choice("op") == "mean" ? task.input().size() / std::ssize(out) : 1;
    run_along<T>(
        task, [](Index, T, T) {},
        [&](Index line, T value) {
          out[line] = static_cast<Stored<T>>(value / static_cast<T>(count));
        });
  });
}

}  // namespace lockstep::cpu
