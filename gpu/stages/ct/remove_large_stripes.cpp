#include <span>

#include "core/stages/ct/repairs.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/detector_columns.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void remove_large_stripes(Task& task) {
  const Scan scan = scan_of(task);
  const Index pixels = scan.rows * scan.columns;
  const DeviceBuffer<double> measures(2 * pixels);
  measure_columns(scan, measures.data(), measures.data() + pixels);
  const std::vector<double> measured = fetch(measures.data(), 2 * pixels);
  std::vector<ColumnRepair> all;
  for (Index first = 0; first < pixels; first += scan.columns) {
    task.progress(first, pixels);
    std::vector<ct::ColumnInterpolation> row;
    ct::plan_repairs(std::span(measured).subspan(first, scan.columns),
                     std::span(measured).subspan(pixels + first, scan.columns), scan.views,
                     task.parameters(), row);
    for (const auto& [left, right, weight, offset] : row)
      all.push_back({left, right, weight, row[left].offset, row[right].offset});
  }
  repair_columns(scan, DeviceBuffer(all).data(), task.output<float>());
}

}  // namespace lockstep::gpu
