#include "gpu/stages/filters/nonlocal_means.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {

void nonlocal_means(Task& task) {
  const double noise = task.parameters().real("noise");
  if (noise == 0) return task.pass_on("input", "output");
  const int patch = radius_of(task, "patch");
  const int reach = radius_of(task, "window");
  with_precision(task, [&]<class T>(T) {
    average_by_patches(Padded(task.input<T>(), images_of(task), patch + reach), patch, noise,
                       task.parameters().real("strength"), task.output<T>(),
                       task.launch_progress(window_of(task, patch) * window_of(task, reach)));
  });
}

}  // namespace lockstep::gpu
