#include <cmath>

#include "core/stages/ct/sorted_angles.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/ct/opposite_views.hpp"

namespace lockstep::gpu {

void find_fan_center(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Conjugates conjugates = ct::conjugates_of(task.spec());
  std::vector<OppositeView> pairs;
  pairs.reserve(conjugates.opposite.size());
  for (const auto& [first, second, fraction] : conjugates.opposite)
    pairs.push_back(
        {conjugates.views[pairs.size() / (2 * scan.columns - 1)], first, second, fraction});
  const ArraySpec& cost = task.call().outputs.at(1);
  const CenterSearch search{.first_doubled = std::llround(2 * grid_of(cost).first),
                            .candidates = cost.size()};
  match_rays(scan, conjugates.row, DeviceBuffer(pairs).data(), std::ssize(conjugates.views), search,
             task.output<float>(1));
  choose_center(task.output<float>(1), search, task.output<float>(0), task.tally("at_edge"),
                task.tally("weak"));
}

}  // namespace lockstep::gpu
