#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/linear_system.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

void start_kaczmarz(HostTask& task) {
  with_system(task, [&]<class E>(const SystemMatrix<E>& matrix, const Vector<E>& /*rhs*/) {
    store(task, "solution", Vector<E>(matrix.shape.columns));
    store(task, "norms", tabulate(matrix.shape.rows, [&](Index row) {
            Real<E> squares = 0;
            matrix.each_entry(row, [&](Index /*column*/, E value) { squares += squared(value); });
            return std::sqrt(squares);
          }));
  });
}

/// Each block of rows moves the solution along the sum of its rows' own corrections.
void step_kaczmarz(HostTask& task) {
  with_system(task, [&]<class E>(const SystemMatrix<E>& matrix, const Vector<E>& rhs) {
    const Vector<Real<E>> norms = load<Real<E>>(task, "norms");
    Vector<E> solution = load<E>(task, "solution");
    for (const Range rows : linalg::block_order(matrix.shape.rows, task.parameters())) {
      Vector<E> weighted = matrix.forward(solution, rows);
      Real<E> descent = 0;
      for (Index i = 0; i < rows.size(); ++i) {
        const E residual = rhs[rows.from + i] - weighted[i];
        const Real<E> weight = ratio<Real<E>>(1, squared(norms[rows.from + i]));
        weighted[i] = residual * weight;
        descent += squared(residual) * weight;
      }
      const Vector<E> direction = matrix.adjoint(weighted, rows);
      solution = add(solution,
                     task.parameters().real("relaxation") * ratio(descent, squared_norm(direction)),
                     direction);
    }
    store(task, "solution", solution);
    store_number(task, "residual",
                 relative_distance(rhs, operators::matrix(matrix).forward(solution)));
  });
}

}  // namespace

SolverPhases kaczmarz() { return {start_kaczmarz, step_kaczmarz, finish_system}; }

}  // namespace lockstep::cpu
