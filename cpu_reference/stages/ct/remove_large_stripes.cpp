#include "core/stages/ct/repairs.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void repair_stripes(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const Vector<T> in = finite_input<T>(task);
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index columns = scan.extent(2);
  const Index frame = scan.stride(0);
  parallel_for(scan.extent(1), task.monitor, [&](Index row) {
    const auto at = [&](Index view, Index column) { return view * frame + row * columns + column; };
    std::vector<double> sums(columns);
    std::vector<double> steps(columns);
    for (Index view = 0; view < scan.extent(0); ++view) {
      for (Index c = 0; c < columns; ++c) {
        const auto value = static_cast<double>(in[at(view, c)]);
        sums[c] += value;
        if (view > 0) steps[c] += std::abs(value - static_cast<double>(in[at(view - 1, c)]));
      }
    }
    std::vector<ct::ColumnInterpolation> repairs;
    ct::plan_repairs(sums, steps, scan.extent(0), task.parameters(), repairs);
    for (Index view = 0; view < scan.extent(0); ++view) {
      const auto level = [&](Index c) {
        return static_cast<double>(in[at(view, c)]) - repairs[c].offset;
      };
      for (Index c = 0; c < columns; ++c) {
        const ct::ColumnInterpolation& repair = repairs[c];
        out[at(view, c)] = static_cast<Stored<T>>((1 - repair.weight) * level(repair.left) +
                                                  repair.weight * level(repair.right));
      }
    }
  });
}

}  // namespace

void remove_large_stripes(HostTask& task) {
  with_precision(task, [&]<class T>(T) { repair_stripes<T>(task); });
}

}  // namespace lockstep::cpu
