#include <cmath>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/detector_columns.hpp"
#include "gpu/stages/ct/inputs.hpp"
#include "gpu/stages/filters/gaussian.hpp"

namespace lockstep::gpu {

void normalize_stripes(Task& task) {
  const Scan scan = scan_of(task);
  const Index pixels = scan.rows * scan.columns;
  const DeviceBuffer<double> measures(2 * pixels);
  measure_columns(scan, measures.data(), measures.data() + pixels);
  const double sigma = task.parameters().real("sigma");
  const Index radius = std::lround(4 * sigma);
  level_columns(scan, measures.data(), DeviceBuffer(gaussian_half(sigma, radius)).data(), radius,
                task.output<float>());
}

}  // namespace lockstep::gpu
