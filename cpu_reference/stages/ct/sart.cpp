#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/ordered_subsets.hpp"
#include "cpu_reference/stages/ct/scan_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

void start_sart(HostTask& task) {
  with_scan_problem(task, Phase::start, [&]<class T>(const ScanProblem<T>& problem) {
    start_ordered_subsets(task, problem, problem.ray_lengths(), T{0});
  });
}

void step_sart(HostTask& task) {
  with_scan_problem(task, Phase::step, [&]<class T>(const ScanProblem<T>& problem) {
    const auto relaxation = static_cast<T>(task.parameters().real("relaxation", 1));
    step_ordered_subsets(
        task, problem, [](Vector<T>& /*x*/) {},
        [](T measured, T projected, T length) { return (measured - projected) / length; },
        [=](T x, T correction, T /*uncovered*/) { return x + relaxation * correction; });
  });
}

}  // namespace

SolverPhases sart() { return {start_sart, step_sart, finish_with_solution}; }

}  // namespace lockstep::cpu
