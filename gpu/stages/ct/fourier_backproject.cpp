#include <cmath>

#include "gpu/operators/fourier_slices.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void fourier_backproject(Task& task) {
  const Scan scan = scan_of(task);
  const ArraySpec& volume = task.call().outputs[0];
  const Index size = volume.extent(2);
  const double center = volume.attributes[attribute::center].value_or(0);
  std::vector<Spoke> spokes;
  for (const double angle : task.spec().attributes[attribute::angles]) {
    const double x = std::cos(angle);
    const double y = -std::sin(angle);
    spokes.push_back({.x = x, .y = y, .shift = size % 2 == 0 ? center + (x + y) / 2 : center});
  }
  keep_finite(scan.values, task.spec().size(), nullptr, task.tally("not_finite"));
  FourierSlices(spokes, scan.columns, {scan.rows, 1, size, size}, 1)
      .backproject(scan.values, task.output<float>(), task.launch_progress(1));
}

}  // namespace lockstep::gpu
