#include "cpu_reference/stages/ct/choose_center.hpp"

#include <algorithm>

namespace lockstep::cpu {
namespace {

template <class T>
void refine_least_cost(HostTask& task) {
  const Grid grid = grid_of(task.outputs[1].spec());
  const auto cost = task.outputs[1].values<Stored<T>>();
  const Index best = std::ranges::min_element(cost) - cost.begin();
  const bool at_edge = best == 0 || best + 1 == std::ssize(cost);
  auto position = static_cast<T>(best);
  if (!at_edge) {
    const T fall = cost[best - 1] - cost[best];
    const T rise = cost[best + 1] - cost[best];
    position += (fall - rise) / (2 * (fall + rise));
  }
  task.outputs[0].writable<Stored<T>>()[0] = grid.first + grid.step * position;
  task.counts.insert({{"at_edge", at_edge}, {"weak", cost[best] > 0.5}});
}

}  // namespace

void choose_center(HostTask& task) {
  with_precision(task, [&]<class T>(T) { refine_least_cost<T>(task); });
}

}  // namespace lockstep::cpu
