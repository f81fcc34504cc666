#include "cpu_reference/operators/fourier_slices.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void fourier_backproject(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const ArraySpec& scan = task.input().spec();
    const ArraySpec& volume = task.outputs[0].spec();
    const Index size = volume.extent(2);
    const double center = volume.attributes[attribute::center].value_or(0);
    std::vector<operators::ParallelView<T>> views;
    for (const Wide<T> angle : scan.attributes[attribute::angles]) {
      const Wide<T> step_x = std::cos(angle);
      const Wide<T> step_y = -std::sin(angle);
      views.push_back({step_x, step_y, center + (size % 2 == 0 ? (step_x + step_y) / 2 : 0)});
    }
    store(task, "output",
          operators::fourier_slices<T>(views, scan.extent(2), {volume.extent(0), 1, size, size}, 1,
                                       task.monitor)
              .adjoint(finite_input<T>(task)));
  });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
