#include "core/stages/ct/remove_rings.hpp"

#include "core/base/parallel.hpp"
#include "core/stages/ct/align_axis.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/detector_columns.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {

void remove_rings(Task& task) {
  const Scan scan = scan_of(task);
  const ct::Sectors sectors(task.spec());
  const Index per_row = scan.columns * (sectors.count() + 1);
  const DeviceBuffer<double> measures(scan.rows * per_row);
  measure_sectors(scan, DeviceBuffer(sectors.views).data(), sectors.count(), measures.data());

  const ct::LeaningAxis axis(task.call());
  const Index widest = task.parameters().integer("widest");
  // Fresh host memory costs more than the estimate, so a few rows at a time share the same.
  const Index batch = std::min(scan.rows, thread_count());
  std::vector<double> measured(batch * per_row);
  std::vector<ColumnRepair> planned(batch * scan.columns);
  const DeviceBuffer<ColumnRepair> repairs(scan.rows * scan.columns);
  for (Index first = 0; first < scan.rows; first += batch) {
    const Index rows = std::min(batch, scan.rows - first);
    copy_to_host(measured.data(), measures.data() + first * per_row,
                 rows * per_row * Index{sizeof(double)});
    task.progress(first, scan.rows);
    parallel_for(rows, {}, [&](Index row) {
      std::vector<ct::ColumnInterpolation> own(scan.columns);
      ct::plan_rings(std::span(measured).subspan(row * per_row, per_row), sectors,
                     axis.column_in(first + row), widest, own);
      std::ranges::transform(
          own, planned.begin() + row * scan.columns, [&](const ct::ColumnInterpolation& repair) {
            return ColumnRepair{repair.left, repair.right, repair.weight, own[repair.left].offset,
                                own[repair.right].offset};
          });
    });
    copy_to_device(repairs.data() + first * scan.columns, planned.data(),
                   rows * scan.columns * Index{sizeof(ColumnRepair)});
  }
  repair_columns(scan, repairs.data(), task.output<float>());
}

}  // namespace lockstep::gpu
