#include "core/beams/beam_decay.hpp"

#include "core/tomography/geometry.hpp"
#include "gpu/beams/kernels.hpp"
#include "gpu/beams/stages.hpp"
#include "gpu/tomography/stages.hpp"

namespace lockstep::gpu {

void find_beam_decay(Task& task) {
  const Scan scan = scan_of(task);
  std::vector<StripOfRow> strips;
  for (const Index row : tomography::sampled_rows(scan.rows)) {
    for (const auto [first, step, count] : beams::decay_strips(scan.columns))
      strips.push_back({row * scan.columns + first, step, count});
  }
  const Index count = std::ssize(strips) * scan.views;
  const DeviceBuffer<double> means(count);
  average_strips(scan, DeviceBuffer(strips).data(), std::ssize(strips), means.data());
  task.set("output", beams::decay_levels(fetch(means.data(), count), scan.views, scan.columns));
}

void remove_beam_decay(Task& task) {
  subtract_from_views(scan_of(task), task.input<float>("decay"), task.output<float>());
}

}  // namespace lockstep::gpu
