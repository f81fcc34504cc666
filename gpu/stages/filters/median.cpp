#include "gpu/stages/filters/median.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {

void replace_by_median(Task& task, Replace replace) {
  const int radius = radius_of(task, "size");
  with_precision(task, [&]<class T>(T) {
    median_filter(task.input<T>(), task.output<T>(), images_of(task), 2 * radius + 1, replace,
                  task.launch_progress(64 * window_of(task, radius)));
  });
}

void median(Task& task) { replace_by_median(task, {.all = true}); }

}  // namespace lockstep::gpu
