#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/inputs.hpp"

namespace lockstep::gpu {

void scan(Task& task) {
  with_precision(task, [&]<class T>(T) {
    scan_lines(task.input<T>(), task.output<T>(), lines_of(task), operation_of(task),
               task.parameters().choice("mode") == "inclusive");
  });
}

}  // namespace lockstep::gpu
