#include "gpu/stages/ct/fdk_filter.hpp"

#include <algorithm>
#include <numbers>

#include "core/stages/ct/sorted_angles.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/ct/ramp.hpp"

namespace lockstep::gpu {

void fdk_filter(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Beam beam = ct::beam_of(task.spec(), task.parameters());
  const ct::SortedAngles sorted(task.spec().attributes[attribute::angles]);
  const double step = sorted.span() / static_cast<double>(std::max<Index>(1, scan.views - 1));
  const double beyond = sorted.is_closed() ? 2 * std::numbers::pi - sorted.span() : step;
  std::vector<double> edges{-beyond};
  edges.insert(edges.end(), sorted.turns().begin(), sorted.turns().end());
  edges.push_back(sorted.span() + beyond);
  std::vector<double> turns(scan.views);
  std::vector<float> scales(scan.views);
  for (Index i = 0; i < scan.views; ++i) {
    turns[sorted.order()[i]] = edges[i + 1] + step / 2;
    scales[sorted.order()[i]] =
        static_cast<float>((edges[i + 2] - edges[i]) * (beam.divergent ? beam.detector : 1) /
                           (2 * (beam.divergent ? beam.source : 1) * beam.pixel));
  }

  const DeviceBuffer device_turns(turns);
  const Index columns = task.call().outputs[0].extent(2);
  const Index before = ct::columns_before(task.spec(), task.parameters());
  const double edge = before > 0 ? -0.5 : static_cast<double>(scan.columns) - 0.5;
  auto* out = task.output<float>();
  weigh_rays(scan,
             {sorted.is_closed() || step == 0 ? nullptr : device_turns.data(), sorted.span() + step,
              std::min(ct::longest_taper, sorted.span() / 4),
              columns > scan.columns ? beam.center - edge : 0, beam.center, beam.center_row,
              quotient(beam.pixel, beam.detector),
              beam.cone ? beam.pixel_height / beam.detector : 0, before, columns, beam.curved},
             out, task.tally("not_finite"));
  ramp_filter(task, {out, scan.views, scan.rows, columns}, scales,
              beam.curved ? beam.pixel / beam.detector : 0);
}

}  // namespace lockstep::gpu
