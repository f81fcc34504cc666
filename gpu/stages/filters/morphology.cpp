#include "gpu/stages/filters/morphology.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/padded.hpp"
#include "gpu/stages/filters/separable.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {
namespace {

/// Erodes, or with `greatest` dilates. `out` may be `in`.
template <class T>
void take_extremes(const Task& task, const T* in, T* out, bool greatest) {
  const Images images = images_of(task);
  const int radius = radius_of(task, "size");
  if (task.parameters().choice("shape") == "ball")
    return Padded(in, images, radius)
        .ball_extreme(out, greatest, task.launch_progress(window_of(task, radius)));
  const DeviceBuffer<T> first(images.size());
  Separable<T>::extreme(in, first.data(), images, radius, greatest, 0);
  if (images.dimensions == 2)
    return Separable<T>::extreme(first.data(), out, images, radius, greatest, 1);
  const DeviceBuffer<T> second(images.size());
  Separable<T>::extreme(first.data(), second.data(), images, radius, greatest, 1);
  Separable<T>::extreme(second.data(), out, images, radius, greatest, 2);
}

}  // namespace

void apply_morphology(Task& task, const std::string& op) {
  with_precision(task, [&]<class T>(T) {
    take_extremes(task, task.input<T>(), task.output<T>(), op == "dilate" || op == "close");
    if (op == "open" || op == "close")
      take_extremes(task, task.output<T>(), task.output<T>(), op == "open");
  });
}

void morphology(Task& task) { apply_morphology(task, task.parameters().choice("op")); }

}  // namespace lockstep::gpu
