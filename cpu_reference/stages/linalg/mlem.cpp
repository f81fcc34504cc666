#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/linear_system.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

void start_mlem(HostTask& task) {
  with_wide_precision(task, [&]<class R>(R) {
    const SystemMatrix<R> matrix(task.inputs, task.monitor);
    const Vector<R> rhs = load<R>(task, "rhs");
    bool negative = std::ranges::min(rhs) < 0;
    for (Index row = 0; row < matrix.shape.rows; ++row)
      matrix.each_entry(row, [&](Index /*column*/, R value) { negative = negative || value < 0; });
    if (negative) linalg::refuse_negative();
    const Vector<R> sensitivity = operators::matrix(matrix).adjoint(Vector<R>(rhs.size(), 1));
    const auto total = [](const Vector<R>& values) {
      return sum_of(std::ssize(values), [&](Index i) { return values[i]; });
    };
    store(task, "sensitivity", sensitivity);
    store(task, "solution", Vector<R>(sensitivity.size(), ratio(total(rhs), total(sensitivity))));
  });
}

/// x becomes x A'(b / A x) / A'1.
void step_mlem(HostTask& task) {
  with_wide_precision(task, [&]<class R>(R) {
    const SystemMatrix<R> matrix(task.inputs, task.monitor);
    const Vector<R> rhs = load<R>(task, "rhs");
    const auto a = operators::matrix(matrix);
    const Vector<R> solution = load<R>(task, "solution");
    const Vector<R> sensitivity = load<R>(task, "sensitivity");
    const Vector<R> expected = a.forward(solution);
    const Vector<R> gain =
        a.adjoint(tabulate(std::ssize(rhs), [&](Index i) { return ratio(rhs[i], expected[i]); }));
    store(task, "solution", tabulate(std::ssize(gain), [&](Index i) {
            return solution[i] * ratio(gain[i], sensitivity[i]);
          }));
    store_number(task, "residual", relative_distance(rhs, expected));
  });
}

}  // namespace

SolverPhases mlem() { return {start_mlem, step_mlem, finish_system}; }

}  // namespace lockstep::cpu
