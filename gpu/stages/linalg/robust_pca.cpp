#include <algorithm>

#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/low_rank.hpp"

namespace lockstep::gpu {

void robust_pca_start(Task& task) {
  const DenseMatrix input = read_matrix(task, "input");
  const Svd svd(task, input);
  const double norm = svd.values().front();
  const auto greatest = [](const DenseMatrix& matrix) {
    return greatest_magnitude(matrix.data(), matrix.size(), matrix.parts);
  };
  const auto [left, right] = svd.factors(1);
  const double weight = linalg::pursuit_weight(
      matrix_shape_of(task), norm > 0 ? greatest(input.rows < input.columns ? right : left) : 0,
      task.parameters());
  const double dual_norm = std::max(norm, greatest(input) / weight);
  task.clear_outputs();
  write_matrix(
      task, "multiplier",
      combination(linalg::pursuit_threshold(1) * quotient(norm, dual_norm), input, 0, input));
  task.set("scale", {norm});
  task.set("penalty", {weight});
}

void robust_pca_step(Task& task) {
  const Index k = task.parameters().integer("iteration");
  const double amount = linalg::pursuit_threshold(k) * task.number("scale");
  const DenseMatrix input = read_matrix(task, "input");
  const DenseMatrix aim = combination(1, input, 1, read_matrix(task, "multiplier"));
  const DenseMatrix sparse = combination(1, aim, -1, read_matrix(task, "low_rank"));
  Vectors<double>::soft_threshold(sparse.data(), sparse.size(), sparse.parts,
                                  amount * task.number("penalty"));
  const DenseMatrix rest = combination(1, aim, -1, sparse);
  const DenseMatrix low_rank = Svd(task, rest).thresholded(amount, matrix_shape_of(task).shorter());
  const double decay = linalg::pursuit_threshold(k + 1) / linalg::pursuit_threshold(k);
  write_matrix(task, "low_rank", low_rank);
  write_matrix(task, "sparse", sparse);
  write_matrix(task, "multiplier", combination(decay, rest, -decay, low_rank));
  set_residual(task, combination(1, low_rank, 1, sparse), input);
}

void robust_pca_finish(Task& task) {
  task.pass_on("low_rank", "output");
  task.pass_on("sparse", "sparse");
}

}  // namespace lockstep::gpu
