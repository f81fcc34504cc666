#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/inputs.hpp"

namespace lockstep::gpu {

void reduce(Task& task) {
  const LineSet lines = lines_of(task);
  const Index divisor = task.parameters().choice("op") == "mean" ? lines.length : 1;
  with_precision(task, [&]<class T>(T) {
    reduce_lines(task.input<T>(), task.output<T>(), lines, operation_of(task),
                 static_cast<T>(divisor));
  });
}

}  // namespace lockstep::gpu
