#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/ordered_subsets.hpp"
#include "cpu_reference/stages/ct/scan_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Unless a level is given, the first guess is the constant whose projections have the scan's sum.
void start_osem(HostTask& task) {
  with_scan_problem(task, Phase::start, [&]<class T>(const ScanProblem<T>& problem) {
    const Vector<T> lengths = problem.ray_lengths();
    const auto total = [](const Vector<T>& values) {
      return sum_of(std::ssize(values),
                    [&](Index i) { return Wide<T>{std::max<T>(0, values[i])}; });
    };
    const Wide<T> level = task.parameters().has("level")
                              ? task.parameters().real("level")
                              : ratio(total(problem.scan), total(lengths));
    start_ordered_subsets(task, problem, lengths, static_cast<T>(level));
  });
}

void step_osem(HostTask& task) {
  with_scan_problem(task, Phase::step, [&]<class T>(const ScanProblem<T>& problem) {
    step_ordered_subsets(
        task, problem,
        [](Vector<T>& x) {
          for (T& value : x) value = std::max<T>(0, value);
        },
        [](T measured, T projected, T /*length*/) {
          const T least = measured / static_cast<T>(ct::greatest_ratio);
          return measured > 0 ? measured / std::max(projected, least) : 0;
        },
        [](T x, T correction, T uncovered) { return x * (correction + uncovered); });
  });
}

}  // namespace

SolverPhases osem() { return {start_osem, step_osem, finish_with_solution}; }

}  // namespace lockstep::cpu
