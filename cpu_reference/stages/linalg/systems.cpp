#include "core/stages/linalg/stages.hpp"
#include "cpu_reference/stages/linalg/cgls.hpp"
#include "cpu_reference/stages/linalg/stages.hpp"
#include "cpu_reference/stages/linalg/system_matrix.hpp"

namespace lockstep::cpu {
namespace {

template <class E>
void start_kaczmarz(HostTask& task, const SystemMatrix<E>& matrix) {
  store(task, "solution", Vector<E>(matrix.shape.columns));
  store(task, "norms", tabulate(matrix.shape.rows, [&](Index row) {
          Real<E> squares = 0;
          matrix.each_entry(row, [&](Index /*column*/, E value) { squares += squared(value); });
          return std::sqrt(squares);
        }));
}

template <class E>
void step_kaczmarz(HostTask& task, const SystemMatrix<E>& matrix, const Vector<E>& rhs) {
  const Vector<Real<E>> norms = load<Real<E>>(task, "norms");
  Vector<E> solution = load<E>(task, "solution");
  for (const Range rows : linalg::block_order(matrix.shape.rows, task.parameters())) {
    Vector<E> weighted = matrix.apply(solution, rows);
    Real<E> descent = 0;
    for (Index i = 0; i < rows.size(); ++i) {
      const E remainder = rhs[rows.from + i] - weighted[i];
      const Real<E> weight = ratio<Real<E>>(1, squared(norms[rows.from + i]));
      weighted[i] = remainder * weight;
      descent += squared(remainder) * weight;
    }
    const Vector<E> direction = matrix.adjoint(weighted, rows);
    solution = add(solution,
                   task.parameters().real("relaxation") * ratio(descent, squared_norm(direction)),
                   direction);
  }
  store(task, "solution", solution);
  store_number(task, "residual", relative_distance(rhs, matrix.apply(solution)));
}

template <class R>
void start_mlem(HostTask& task, const SystemMatrix<R>& matrix, const Vector<R>& rhs) {
  bool negative = std::ranges::min(rhs) < 0;
  for (Index row = 0; row < matrix.shape.rows; ++row)
    matrix.each_entry(row, [&](Index /*column*/, R value) { negative = negative || value < 0; });
  if (negative) linalg::refuse_negative();
  const Vector<R> sensitivity = matrix.adjoint(Vector<R>(rhs.size(), 1));
  const auto total = [](const Vector<R>& values) {
    return sum_of(std::ssize(values), [&](Index i) { return values[i]; });
  };
  store(task, "sensitivity", sensitivity);
  store(task, "solution", Vector<R>(sensitivity.size(), ratio(total(rhs), total(sensitivity))));
}

template <class R>
void step_mlem(HostTask& task, const SystemMatrix<R>& matrix, const Vector<R>& rhs) {
  const Vector<R> solution = load<R>(task, "solution");
  const Vector<R> sensitivity = load<R>(task, "sensitivity");
  const Vector<R> expected = matrix.apply(solution);
  const Vector<R> gain = matrix.adjoint(
      tabulate(std::ssize(rhs), [&](Index i) { return ratio(rhs[i], expected[i]); }));
  store(task, "solution", tabulate(std::ssize(gain), [&](Index i) {
          return solution[i] * ratio(gain[i], sensitivity[i]);
        }));
  store_number(task, "residual", relative_distance(rhs, expected));
}

void solve(HostTask& task) {
  const std::string& kind = task.call.kind;
  with_wide_element(task, is_complex(task.outputs[0].spec().dtype), [&]<class E>(E) {
    const SystemMatrix<E> matrix(task);
    const Vector<E> rhs = load<E>(task, "rhs");
    if (kind == "cgls.start") return start_cgls(task, matrix, rhs, true);
    if (kind == "cgls.step")
      return step_cgls<E>(task, matrix, squared<Real<E>>(task.parameters().real("damping")));
    if (kind == "kaczmarz.start") return start_kaczmarz(task, matrix);
    if (kind == "kaczmarz.step") return step_kaczmarz(task, matrix, rhs);
    if constexpr (!is_complex_type<E>) {
      if (kind == "mlem.start") return start_mlem(task, matrix, rhs);
      if (kind == "mlem.step") return step_mlem(task, matrix, rhs);
    }
    pass_on(task, "solution", "output");
    store_number(task, "misfit",
                 std::sqrt(squared_norm(add(rhs, -1, matrix.apply(load<E>(task, "solution"))))));
  });
}

}  // namespace

std::vector<Implementation> system_stages() {
  std::vector<Implementation> all;
  for (const std::string kind : {"cgls", "kaczmarz", "mlem"}) {
    for (const char* phase : {".start", ".step", ".finish"}) all.push_back({kind + phase, solve});
  }
  for (const char* phase : {"least_squares.start", "least_squares.step", "least_squares.finish"})
    all.push_back({phase, least_squares});
  return all;
}

}  // namespace lockstep::cpu
