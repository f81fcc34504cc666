#include "cpu_reference/operators/projector.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/geometry.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void project(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto geometry = geometry_of(task, task.outputs[0].spec(), task.input().spec());
    store(task, "output",
          operators::projector<T>(geometry, task.monitor).forward(finite_input<T>(task)));
  });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
