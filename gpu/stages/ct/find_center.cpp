#include "gpu/stages/ct/find_center.hpp"

#include <cmath>

#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/filters/gaussian.hpp"

namespace lockstep::gpu {

void find_center(Task& task) {
  const Scan scan = scan_of(task);
  const std::vector<double>& angles = task.spec().attributes[attribute::angles];
  const auto source_of = [&](const ct::ViewInterpolation& estimate, Index row) {
    const auto line_of = [&](Index view) {
      const double turn = angles[view] - estimate.direction;
      return ViewLine{view * scan.rows + row, std::atan2(std::sin(turn), std::cos(turn))};
    };
    return ProfileSource{line_of(estimate.views[0]), line_of(estimate.views[1]),
                         line_of(estimate.views[2])};
  };
  std::vector<ProfileSource> sources;
  for (const ct::OpposedViews& pair : ct::opposed_views(angles)) {
    for (const Index row : ct::sampled_rows(scan.rows)) {
      sources.push_back(source_of(pair.front, row));
      sources.push_back(source_of(pair.back, row));
    }
  }

  const double sigma = task.parameters().real("smoothing");
  const auto radius = static_cast<int>(std::ceil(4 * sigma));
  const DeviceBuffer device_sources(sources);
  const DeviceBuffer smoothing(gaussian_half(sigma, radius));
  const ArraySpec& cost = task.call().outputs.at(1);
  search_center(scan,
                {device_sources.data(), std::ssize(sources), smoothing.data(), radius,
                 std::llround(2 * grid_of(cost).first), cost.size()},
                task.output<float>(1), task.output<float>(0), task.tally("at_edge"),
                task.tally("weak"), task.tally("odd_views"));
}

}  // namespace lockstep::gpu
