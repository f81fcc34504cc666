#include <algorithm>
#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/filters/padded.hpp"
#include "gpu/stages/filters/window.hpp"

namespace lockstep::gpu {

void bilateral(Task& task) {
  const double sigma = task.parameters().real("sigma");
  const int radius = std::max(1, static_cast<int>(std::lrint(1.5 * sigma)));
  with_precision(task, [&]<class T>(T) {
    Padded(task.input<T>(), images_of(task), radius)
        .bilateral(task.output<T>(), sigma, task.parameters().real("sigma_range"),
                   task.launch_progress(8 * window_of(task, radius)));
  });
}

}  // namespace lockstep::gpu
