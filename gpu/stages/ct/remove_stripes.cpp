#include "gpu/stages/ct/remove_stripes.hpp"

#include <algorithm>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void remove_stripes(Task& task) {
  constexpr Index most_elements = Index{1} << 26;  // Bounds the scratch memory at about 1 GB.
  const Scan scan = scan_of(task);
  const Index step = std::max<Index>(1, most_elements / (scan.views * scan.columns));
  for (Index row = 0; row < scan.rows; row += step) {
    task.progress(row, scan.rows);
    remove_stripes_by_sorting(scan, row, std::min(step, scan.rows - row),
                              static_cast<int>(task.parameters().integer("size")),
                              task.output<float>());
  }
}

}  // namespace lockstep::gpu
