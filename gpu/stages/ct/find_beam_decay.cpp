#include "core/stages/ct/find_beam_decay.hpp"

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/beam_decay.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void find_beam_decay(Task& task) {
  const Scan scan = scan_of(task);
  std::vector<StripOfRow> strips;
  for (const Index row : ct::sampled_rows(scan.rows)) {
    for (const auto [first, step, count] : ct::decay_strips(scan.columns))
      strips.push_back({row * scan.columns + first, step, count});
  }
  const Index count = std::ssize(strips) * scan.views;
  const DeviceBuffer<double> means(count);
  average_strips(scan, DeviceBuffer(strips).data(), std::ssize(strips), means.data());
  task.set("output", ct::decay_levels(fetch(means.data(), count), scan.views, scan.columns));
}

}  // namespace lockstep::gpu
