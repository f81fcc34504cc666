#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/low_rank.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

void start_robust_pca(HostTask& task) {
  with_matrix(task, [&]<class E>(const Vector<E>& input) {
    using R = Real<E>;
    const linalg::MatrixShape shape = matrix_shape(task);
    const Svd<E> svd = exact_svd(task, input);
    const R scale = svd.values()[0];
    const auto [left, right] = svd.factors(1);
    const R peak =
        scale > 0 ? greatest_magnitude((shape.rows < shape.columns ? right : left).values) : 0;
    const R weight = linalg::pursuit_weight(shape, static_cast<double>(peak), task.parameters());
    store_number(task, "penalty", weight);
    const Vector<E> zeros(input.size());
    const R factor = ratio<R>(linalg::pursuit_threshold(1) * scale,
                              std::max(scale, greatest_magnitude(input) / weight));
    store(task, "low_rank", zeros);
    store(task, "sparse", zeros);
    store(task, "multiplier", add(zeros, factor, input));
    store_number(task, "scale", scale);
  });
}

/// One step of the inexact augmented Lagrangian method: it shrinks the sparse part's entries and
/// then the low-rank part's singular values. The port "multiplier" holds the multiplier over mu.
void step_robust_pca(HostTask& task) {
  with_matrix(task, [&]<class E>(const Vector<E>& input) {
    using R = Real<E>;
    const linalg::MatrixShape shape = matrix_shape(task);
    const Index k = task.parameters().integer("iteration");
    const R amount = R{linalg::pursuit_threshold(k)} * number(task, "scale");
    const Vector<E> target = add(input, 1, load<E>(task, "multiplier"));
    Vector<E> sparse = add(target, -1, load<E>(task, "low_rank"));
    for (const R level = number(task, "penalty") * amount; E & value : sparse)
      value = shrink(value, level);
    const Vector<E> low_rank =
        exact_svd(task, add(target, -1, sparse)).shrunk(amount, shape.shorter()).values;
    const Vector<E> both = add(low_rank, 1, sparse);
    const R factor = R{linalg::pursuit_threshold(k + 1)} / linalg::pursuit_threshold(k);
    store(task, "low_rank", low_rank);
    store(task, "sparse", sparse);
    store(task, "multiplier", add(Vector<E>(both.size()), factor, add(target, -1, both)));
    store_number(task, "residual", relative_distance(input, both));
  });
}

void finish_robust_pca(HostTask& task) {
  pass_on(task, "low_rank", "output");
  pass_on(task, "sparse", "sparse");
}

}  // namespace

SolverPhases robust_pca() { return {start_robust_pca, step_robust_pca, finish_robust_pca}; }

}  // namespace lockstep::cpu
