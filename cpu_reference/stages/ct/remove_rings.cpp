#include "core/stages/ct/remove_rings.hpp"

#include "core/stages/ct/align_axis.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void remove_rings_in(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<T>();
  const auto out = task.outputs[0].writable<T>();
  const Index columns = scan.extent(2);
  const ct::Sectors sectors(scan);
  const Index count = sectors.count();
  const ct::LeaningAxis axis(task.call);
  parallel_for(scan.extent(1), task.monitor, [&](Index row) {
    const Index frame = scan.stride(0);
    const auto at = [&](Index view, Index column) {
      return finite_or_zero<double>(in[view * frame + row * columns + column]);
    };
    std::vector<double> measures(columns * (count + 1));
    for (Index sector = 0; sector < count; ++sector) {
      const Range run{sectors.first(sector), sectors.first(sector + 1)};
      for (Index i = run.from; i < run.to; ++i) {
        for (Index c = 0; c < columns; ++c)
          measures[c * (count + 1) + sector] += at(sectors.views[i], c);
      }
      for (Index c = 0; c < columns; ++c)
        measures[c * (count + 1) + sector] /= static_cast<double>(run.size());
    }
    for (Index i = 2; i < scan.extent(0); ++i) {
      const Index* views = &sectors.views[i - 2];
      for (Index c = 0; c < columns; ++c)
        measures[c * (count + 1) + count] +=
            std::abs((at(views[2], c) - at(views[1], c)) - (at(views[1], c) - at(views[0], c)));
    }

    std::vector<ct::ColumnInterpolation> repairs(columns);
    ct::plan_rings(measures, sectors, axis.column_in(row), task.parameters().integer("widest"),
                   repairs);
    for (Index view = 0; view < scan.extent(0); ++view) {
      const auto level = [&](Index c) { return at(view, c) - repairs[c].offset; };
      for (Index c = 0; c < columns; ++c) {
        const auto [left, right, weight, offset] = repairs[c];
        out[view * frame + row * columns + c] =
            static_cast<T>((1 - weight) * level(left) + weight * level(right));
      }
    }
  });
}

}  // namespace

void remove_rings(HostTask& task) {
  with_real_type(task.input().spec().dtype, [&]<class T>(T) { remove_rings_in<T>(task); });
}

}  // namespace lockstep::cpu
