#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/morphology.hpp"

namespace lockstep::gpu {

void top_hat(Task& task) {
  const double sign = task.parameters().choice("objects") == "bright" ? 1 : -1;
  apply_morphology(task, sign > 0 ? "open" : "close");
  with_precision(task, [&]<class T>(T) {
    Vectors<T>::axpby(task.output<T>(), task.spec().size(), sign, task.input<T>(), -sign,
                      task.output<T>());
  });
}

}  // namespace lockstep::gpu
