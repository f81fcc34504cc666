#include <numbers>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void stitch(HostTask& task) {
  using W = Wide<T>;
  const ArraySpec& scan = task.input().spec();
  const Vector<T> in = finite_input<T>(task);
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const auto last = static_cast<W>(columns - 1);
  const W center = ct::beam_of(scan, task.parameters()).center;
  const ct::SortedAngles angles(scan.attributes[attribute::angles]);
  const std::vector<Index> kept = ct::first_half_turn(scan.attributes[attribute::angles]);
  parallel_for(std::ssize(kept) * rows, task.monitor, [&](Index line) {
    const Index view = kept[line / rows];
    const ct::ViewBracket back =
        angles.at(scan.attributes[attribute::angles][view] + std::numbers::pi);
    const auto value = [&](Index of, W column) {
      const auto [cell, part] = cell_of<T>(std::clamp<W>(column, 0, last));
      const T* values = &in[(of * rows + line % rows) * columns];
      return (1 - part) * values[cell] + part * values[std::min(cell + 1, columns - 1)];
    };
    const auto weight = [&](W column) {
      return static_cast<T>(std::max<W>(0, std::min(column, last - column) + 1));
    };
    for (Index i = 0; i < 2 * columns; ++i) {
      const W u = static_cast<W>(i) - last - 0.5;
      const auto part = static_cast<T>(back.fraction);
      const T opposite =
          (1 - part) * value(back.first, center - u) + part * value(back.second, center - u);
      out[line * 2 * columns + i] =
          ratio(weight(center + u) * value(view, center + u) + weight(center - u) * opposite,
                weight(center + u) + weight(center - u));
    }
  });
}

}  // namespace

void stitch_360(HostTask& task) {
  with_precision(task, [&]<class T>(T) { stitch<T>(task); });
}

}  // namespace lockstep::cpu
