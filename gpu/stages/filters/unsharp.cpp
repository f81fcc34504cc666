#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void unsharp(Task& task) {
  gaussian(task);
  with_precision(task, [&]<class T>(T) {
    Vectors<T>::extrapolate(task.output<T>(), task.spec().size(), task.input<T>(),
                            task.parameters().real("amount"), task.output<T>());
  });
}

}  // namespace lockstep::gpu
