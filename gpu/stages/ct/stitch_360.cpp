#include <numbers>

#include "core/stages/ct/sorted_angles.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/ct/opposite_views.hpp"

namespace lockstep::gpu {

void stitch_360(Task& task) {
  const std::vector<double>& angles = task.spec().attributes[attribute::angles];
  const ct::SortedAngles sorted(angles);
  std::vector<OppositeView> pairs;
  for (const Index view : ct::first_half_turn(angles)) {
    const auto [first, second, fraction] = sorted.at(angles[view] + std::numbers::pi);
    pairs.push_back({view, first, second, fraction});
  }
  stitch_views(scan_of(task), DeviceBuffer(pairs).data(), std::ssize(pairs),
               ct::beam_of(task.spec(), task.parameters()).center, task.output<float>());
}

}  // namespace lockstep::gpu
