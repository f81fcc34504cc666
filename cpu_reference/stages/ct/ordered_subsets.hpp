// The sweep over subsets of the views that SIRT, SART and OSEM share.

#pragma once

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "cpu_reference/operators/projector.hpp"
#include "cpu_reference/stages/ct/scan_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

template <class T>
void start_ordered_subsets(HostTask& task, const ScanProblem<T>& problem, const Vector<T>& lengths,
                           T level) {
  store(task, "solution", problem.first_guess(level));
  store(task, "lengths", lengths);
  store(task, "coverage",
        operators::projector<T>(problem.geometry, task.monitor)
            .adjoint(Vector<T>(problem.scan.size(), 1)));
}

/// Visits each subset of the views once. A method gives three rules:
/// - `prepare(x)` may change the volume before it is projected;
/// - `compare(measured, projected, length)` gives what a ray projects back;
/// - `update(x, correction, uncovered)` gives a voxel's new value, from the weighted mean of what
///   its rays projected back and the share of ct::least_weight that their weights fall short of.
template <class T, class Prepare, class Compare, class Update>
void step_ordered_subsets(HostTask& task, const ScanProblem<T>& problem, Prepare prepare,
                          Compare compare, Update update) {
  const ct::ProjectionGeometry& geometry = problem.geometry;
  const Vector<T>& scan = problem.scan;
  const Index subsets = ct::subsets_of(task.input().spec(), task.parameters());
  const Index frame = geometry.rows * geometry.columns;
  const auto least = static_cast<T>(ct::least_voxel_weight(geometry));
  const auto least_length = static_cast<T>(ct::least_ray_weight(geometry));
  const Vector<T> lengths = load<T>(task, "lengths");
  Vector<T> x = load<T>(task, "solution");
  Wide<T> misfit = 0;
  for (const Index subset : ct::subset_order(subsets)) {
    const auto a = operators::projector<T>(geometry.subset(subset, subsets), task.monitor);
    const auto ray = [&](Index i) { return (subset + i / frame * subsets) * frame + i % frame; };
    prepare(x);
    const Vector<T> projected = a.forward(x);
    misfit += sum_of(a.range, [&](Index i) { return squared(scan[ray(i)] - projected[i]); });
    const Vector<T> change = a.adjoint(tabulate(a.range, [&](Index i) -> T {
      return compare(scan[ray(i)], projected[i], std::max(lengths[ray(i)], least_length));
    }));
    const Vector<T> coverage =
        subsets == 1 ? load<T>(task, "coverage") : a.adjoint(Vector<T>(a.range, 1));
    x = problem.constrained(tabulate(a.domain, [&](Index i) -> T {
      return update(x[i], change[i] / std::max(coverage[i], least),
                    std::max<T>(0, least - coverage[i]) / least);
    }));
  }
  store(task, "solution", x);
  store_number(task, "residual", std::sqrt(ratio(misfit, squared_norm(scan))));
}

}  // namespace lockstep::cpu
