#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/pointwise.hpp"

namespace lockstep::gpu {

void threshold(Task& task) {
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::mark(task.input<T>(), task.output<std::uint8_t>(), task.spec().size(),
                       task.parameters().real("level"),
                       task.parameters().choice("keep") == "above");
  });
}

}  // namespace lockstep::gpu
