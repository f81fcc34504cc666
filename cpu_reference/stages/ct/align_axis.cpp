#include "core/stages/ct/align_axis.hpp"

#include <algorithm>

#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void rotate_views(HostTask& task) {
  using W = Wide<T>;
  const ct::LeaningAxis axis(task.call);
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = task.input().spec().extent(1);
  const Index columns = task.input().spec().extent(2);
  const W cosine = std::cos(W{axis.tilt});
  const W sine = std::sin(W{axis.tilt});
  parallel_ranges(std::ssize(in) / columns, 16, task.monitor, [&](Range lines) {
    for (Index i = lines.from * columns; i < lines.to * columns; ++i) {
      const Index line = i / columns;
      const W u = static_cast<W>(i - line * columns) - axis.center;
      const W v = static_cast<W>(axis.first_row + line % rows) - axis.center_row;
      const auto [left, across] = cell_of<T>(
          std::clamp<W>(axis.center + u * cosine + v * sine * axis.aspect, 0, columns - 1));
      const auto [top, down] =
          cell_of<T>(std::clamp<W>(axis.center_row + v * cosine - u * sine / axis.aspect,
                                   axis.first_row, axis.first_row + rows - 1));
      const auto along = [&, first = left, part = across](Index row) {
        const Stored<T>* values =
            &in[(line - line % rows + std::min(row - axis.first_row, rows - 1)) * columns];
        return (1 - part) * values[first] + part * values[std::min(first + 1, columns - 1)];
      };
      out[i] = static_cast<Stored<T>>((1 - down) * along(top) + down * along(top + 1));
    }
  });
}

}  // namespace

void align_axis(HostTask& task) {
  task.monitor.check();
  if (task.parameters().real("tilt") == 0) return pass_on(task, "input", "output");
  with_precision(task, [&]<class T>(T) { rotate_views<T>(task); });
}

}  // namespace lockstep::cpu
