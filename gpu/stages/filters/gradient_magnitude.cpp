#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/padded.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {

void gradient_magnitude(Task& task) {
  with_precision(task, [&]<class T>(T) {
    Padded(task.input<T>(), images_of(task), 1).sobel(task.output<T>());
  });
}

}  // namespace lockstep::gpu
