#include "gpu/stages/images/remove_background.hpp"

#include "core/base/parallel.hpp"
#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void remove_background(Task& task) {
  const BackgroundGrid grid{images::volumes_of(task.spec(), 2),
                            images::background_cells(task.spec(), task.parameters()),
                            task.parameters().choice("objects") == "bright" ? 1.0 : -1.0};
  const Volumes& cells = grid.cells;
  const DeviceBuffer<double> least(cells.size());
  grid.find_least(real_array_of(task, "input", storage_of(task.call().precision)), least.data());
  Numbers levels = fetch(least.data(), cells.size());
  parallel_for(cells.count, {}, [&](Index image) {
    const auto first = levels.begin() + image * cells.voxels();
    std::ranges::copy(
        images::background_levels({first, first + cells.voxels()}, cells.height, cells.width),
        first);
  });
  with_precision(task, [&]<class T>(T) {
    subtract_background(grid, task.input<T>(), DeviceBuffer(levels).data(), task.output<T>());
  });
}

}  // namespace lockstep::gpu
