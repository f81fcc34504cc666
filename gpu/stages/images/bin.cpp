#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/resample.hpp"

namespace lockstep::gpu {

void bin(Task& task) {
  const Volumes from = images::volumes_of(task.spec(), task.parameters());
  with_precision(task, [&]<class T>(T) {
    bin_pixels(task.input<T>(), task.output<T>(), from,
               images::volumes_of(task.call().outputs[0], from.dimensions),
               static_cast<int>(task.parameters().integer("factor")),
               task.parameters().choice("op") == "mean");
  });
}

}  // namespace lockstep::gpu
