#include "gpu/stages/linalg/low_rank.hpp"

#include <algorithm>

#include "gpu/stages/linalg/dense_kernels.hpp"

namespace lockstep::gpu {

linalg::MatrixShape matrix_shape_of(const Task& task) {
  return linalg::matrix_of(task.spec(), task.parameters());
}

DenseMatrix read_matrix(Task& task, const std::string& name) {
  const DType type = task.spec(name).dtype;
  DenseMatrix matrix{matrix_shape_of(task).rows, matrix_shape_of(task).columns,
                     is_complex(type) ? 2 : 1};
  matrix.fill_from(task.input_as(name, type), type);
  return matrix;
}

void write_matrix(const Task& task, std::string_view name, const DenseMatrix& matrix) {
  matrix.write_to(task.output_memory(output_index(task.call(), name)),
                  task.output_spec(name).dtype);
}

DenseMatrix combination(double a, const DenseMatrix& x, double b, const DenseMatrix& y) {
  DenseMatrix sum = x.blank();
  Vectors<double>::axpby(sum.data(), sum.length(), a, x.data(), b, y.data());
  return sum;
}

void set_residual(Task& task, const DenseMatrix& other, const DenseMatrix& whole) {
  task.set_residual(Vectors<double>::distance(other.data(), whole.data(), whole.length()));
}

Svd sketched_svd(Task& task, const DenseMatrix& matrix, Index directions, Index passes) {
  const Index side = matrix_shape_of(task).shorter();
  const DenseMatrix start{side, std::min(side, directions), matrix.parts};
  fill_with_draws(start.data(), start.size(), start.parts,
                  Random(task.parameters().integer("seed")));
  return {task, matrix, start, passes};
}

void write_factors(Task& task, const Svd& svd) {
  task.set("values", svd.values());
  const auto [left, right] = svd.factors(task.output_spec("values").size());
  write_matrix(task, "left", left);
  write_matrix(task, "right", right);
  const DenseMatrix scaled = right.rows_times(svd.values());
  if (task.call().precision != Precision::float32)
    return write_matrix(task, "output", product(task, left, scaled));
  write_single_product(task, left, scaled, task.result<float>("output"));
}

}  // namespace lockstep::gpu
