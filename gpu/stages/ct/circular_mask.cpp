#include "gpu/stages/ct/circular_mask.hpp"

#include <algorithm>

#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void circular_mask(Task& task) {
  const Index height = task.spec().extent(-2);
  const Index width = task.spec().extent(-1);
  with_precision(task, [&]<class T>(T) {
    blank_outside(task.input<T>(), {task.spec().size() / (height * width), 1, height, width},
                  task.parameters().real("radius") * static_cast<double>(std::min(height, width)),
                  static_cast<T>(task.parameters().real("value")), task.output<T>());
  });
}

}  // namespace lockstep::gpu
