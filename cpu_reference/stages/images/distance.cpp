#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// Replaces each value of a line by the least of value[j] + (size (i - j))^2, from the lower
/// envelope of those parabolas.
void spread_squares(double* line, Index length, Index stride, double size) {
  struct Parabola {
    double position;
    double height;
    double start;  ///< The position from which it is the lowest.
  };
  std::vector<Parabola> lowest;
  lowest.reserve(length);
  for (Index i = 0; i < length; ++i) {
    Parabola own{static_cast<double>(i) * size, line[i * stride], -HUGE_VAL};
    for (; !lowest.empty(); lowest.pop_back()) {
      const Parabola& last = lowest.back();
      own.start = (own.height - last.height) / (2 * (own.position - last.position)) +
                  (own.position + last.position) / 2;
      if (own.start > last.start) break;
    }
    lowest.push_back(own);
  }
  for (Index i = length - 1; i >= 0; --i) {
    const double position = static_cast<double>(i) * size;
    while (lowest.back().start > position) lowest.pop_back();
    line[i * stride] = lowest.back().height + squared(position - lowest.back().position);
  }
}

}  // namespace

void distance(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), task.parameters());
  const auto sizes = images::relative_spacing(task.input().spec(), shape.dimensions);
  const auto axes = axes_at(shape, {});
  double diagonal = 0;
  for (int axis = 0; axis < shape.dimensions; ++axis)
    diagonal += squared(static_cast<double>(axes[axis].length) * sizes[axis]);
  Vector<double> squares(shape.size());
  task.input().read(0, squares);
  each(shape.size(), [&](Index i) { squares[i] = squares[i] != 0 ? diagonal : 0; });
  for (int axis = 0; axis < shape.dimensions; ++axis) {
    const AxisView along = axes[axis];
    parallel_ranges(
        shape.size() / along.length, 16, task.monitor.part(axis, shape.dimensions),
        [&](Range lines) {
          for (Index i = lines.from; i < lines.to; ++i)
            spread_squares(
                &squares[i / along.stride * along.stride * along.length + i % along.stride],
                along.length, along.stride, sizes[axis]);
        });
  }
  each(shape.size(), [&](Index i) { squares[i] = std::sqrt(squares[i]); });
  store(task, "output", squares);
}

}  // namespace lockstep::cpu
