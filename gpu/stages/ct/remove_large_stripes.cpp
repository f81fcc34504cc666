#include <span>

#include "core/base/parallel.hpp"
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
  std::vector<ColumnRepair> all(pixels);
  parallel_for(scan.rows, {}, [&](Index y) {
    const Index first = y * scan.columns;
    std::vector<ct::ColumnInterpolation> row;
    ct::plan_repairs(std::span(measured).subspan(first, scan.columns),
                     std::span(measured).subspan(pixels + first, scan.columns), scan.views,
                     task.parameters(), row);
    for (Index i = first; const auto& [left, right, weight, offset] : row)
      all[i++] = {left, right, weight, row[left].offset, row[right].offset};
  });
  repair_columns(scan, DeviceBuffer(all).data(), task.output<float>());
}

}  // namespace lockstep::gpu
