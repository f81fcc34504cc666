#include "core/beams/remove_rings.hpp"

#include "core/beams/align_axis.hpp"
#include "core/parallel.hpp"
#include "gpu/beams/kernels.hpp"
#include "gpu/beams/stages.hpp"
#include "gpu/tomography/stages.hpp"

namespace lockstep::gpu {

void remove_rings(Task& task) {
  const Scan scan = scan_of(task);
  const beams::Sectors sectors(task.spec());
  const Index per_row = scan.columns * (sectors.count() + 1);
  const DeviceBuffer<double> measures(scan.rows * per_row);
  measure_sectors(scan, DeviceBuffer(sectors.views).data(), sectors.count(), measures.data());
  const std::vector<double> measured = fetch(measures.data(), scan.rows * per_row);

  const beams::LeaningAxis axis(task.call());
  const Index widest = task.parameters().integer("widest");
  std::vector<ColumnRepair> all(scan.rows * scan.columns);
  task.progress(1, 2);
  parallel_for(scan.rows, {}, [&](Index row) {
    std::vector<beams::Repair> own(scan.columns);
    beams::plan_rings(std::span(measured).subspan(row * per_row, per_row), sectors,
                      axis.column_in(row), widest, own);
    std::ranges::transform(own, all.begin() + row * scan.columns, [&](const beams::Repair& repair) {
      return ColumnRepair{repair.left, repair.right, repair.weight, own[repair.left].offset,
                          own[repair.right].offset};
    });
  });
  repair_columns(scan, DeviceBuffer(all).data(), task.output<float>());
}

}  // namespace lockstep::gpu
