#include "gpu/stages/filters/morphology.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/extremes.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {
namespace {

/// Erodes, or with `greatest` dilates.
template <class T>
void take_extremes(const Task& task, ChosenInput<T> in, T* out, bool greatest) {
  const WindowExtremes<T> extremes{images_of(task), radius_of(task, "size"), greatest};
  if (task.parameters().choice("shape") == "box") return extremes.in_box(in, out);
  extremes.in_ball(settle(in, extremes.images.size()), out,
                   task.launch_progress(window_of(task, extremes.radius)));
}

}  // namespace

void apply_morphology(Task& task, const std::string& op) {
  with_precision(task, [&]<class T>(T) {
    const ChosenInput<T> in = task.chosen_input<T>();
    if (op == "erode" || op == "dilate")
      return take_extremes(task, in, task.output<T>(), op == "dilate");
    const DeviceBuffer<T> between(task.spec().size());
    take_extremes(task, in, between.data(), op == "close");
    take_extremes<T>(task, {between.data()}, task.output<T>(), op == "open");
  });
}

void morphology(Task& task) { apply_morphology(task, task.parameters().choice("op")); }

}  // namespace lockstep::gpu
