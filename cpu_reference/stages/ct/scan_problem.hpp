#pragma once

#include "core/stage/solver.hpp"
#include "core/stages/ct/definitions.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/operators/mask.hpp"
#include "cpu_reference/operators/projector.hpp"
#include "cpu_reference/stages/ct/geometry.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// What an iterative CT stage solves: `system` x = `scan`, with x inside the mask and the bounds.
template <class T>
class ScanProblem {
 public:
  explicit ScanProblem(const HostTask& task)
      : geometry(geometry_of(task, task.input().spec(),
                             ct::solved_volume(specs_of(task.inputs), task.parameters()))),
        scan(finite_input<T>(task)),
        support(support_of(task, geometry.voxels())),
        system(operators::projector<T>(geometry, task.monitor) * support),
        task_(task) {}

  /// The nearest volume that obeys the bounds and the mask.
  [[nodiscard]] Vector<T> constrained(Vector<T> x) const {
    const auto lower = static_cast<T>(task_.parameters().real("lower", -HUGE_VAL));
    const auto upper = static_cast<T>(task_.parameters().real("upper", HUGE_VAL));
    each(std::ssize(x), [&](Index i) { x[i] = std::clamp(x[i], lower, upper); });
    return support.forward(std::move(x));
  }

  /// The input "start", which may be one slice for all, or else a volume of that level.
  [[nodiscard]] Vector<T> first_guess(T level) const {
    const Vector<T> given =
        task_.inputs.contains("start") ? load<T>(task_, "start") : Vector<T>{level};
    return constrained(tabulate(geometry.voxels(),
                                [&](Index i) { return finite_or_zero(given[i % given.size()]); }));
  }

  /// The length of each ray within the mask.
  [[nodiscard]] Vector<T> ray_lengths() const {
    return system.forward(Vector<T>(system.domain, 1));
  }

  ct::ProjectionGeometry geometry;
  Vector<T> scan;
  LinearOperator<T> support;
  LinearOperator<T> system;

 private:
  /// The input "mask" may be one slice for all, or absent.
  static LinearOperator<T> support_of(const HostTask& task, Index voxels) {
    const Vector<T> given = task.inputs.contains("mask") ? load<T>(task, "mask") : Vector<T>{1};
    const Index size = std::ssize(given);
    return operators::mask<T>(
        tabulate(size, [&](Index i) -> std::uint8_t { return finite_or_zero(given[i]) != 0; }),
        {1, voxels / size, size});
  }

  const HostTask& task_;
};

/// Calls `f` with the task's problem in its working type. Only a solver's start counts the scan's
/// values that are not finite.
template <class F>
void with_scan_problem(HostTask& task, Phase phase, F f) {
  task.counts["not_finite"] = phase == Phase::start ? count_not_finite(task.input()) : 0;
  with_precision(task, [&]<class T>(T) { f(ScanProblem<T>(task)); });
}

/// Writes the middle of the solved volume, which may have a margin, to the first output.
inline void write_without_margin(HostTask& task, const Array& solution) {
  Box box = whole_box(solution.spec());
  for (int axis = 0; Range & range : box) {
    const Index margin = (range.to - task.outputs[0].spec().extent(axis++)) / 2;
    range = {margin, range.to - margin};
  }
  copy_elements(crop(solution, box), task.outputs[0]);
}

/// The finish of a solver whose port "solution" holds the volume itself.
inline void finish_with_solution(HostTask& task) {
  task.counts["not_finite"] = 0;
  write_without_margin(task, task.inputs.at("solution"));
}

}  // namespace lockstep::cpu
