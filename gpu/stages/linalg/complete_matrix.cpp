#include "gpu/stages/linalg/complete_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/low_rank.hpp"

namespace lockstep::gpu {
namespace {

DenseMatrix in_units(DenseMatrix matrix, const double* factors, bool undo) {
  scale_lines(matrix.data(), matrix.rows, matrix.columns, matrix.parts, factors, undo);
  return matrix;
}

bool centres_columns(const Task& task) { return task.parameters().choice("method") == "pca"; }

/// Subtracts the means of a matrix's columns and keeps them, if the method centres columns.
class ColumnMeans {
 public:
  ColumnMeans(const Task& task, const DenseMatrix& matrix)
      : used_(centres_columns(task)), means_(matrix.columns * matrix.parts) {
    if (used_)
      column_means(matrix.data(), matrix.rows, matrix.columns, matrix.parts, means_.data());
    shift(matrix, -1);
  }

  [[nodiscard]] DenseMatrix restored(DenseMatrix matrix) const {
    shift(matrix, 1);
    return matrix;
  }

 private:
  void shift(const DenseMatrix& matrix, double sign) const {
    if (used_)
      add_to_rows(matrix.data(), matrix.rows, matrix.columns * matrix.parts, sign, means_.data());
  }

  bool used_;
  DeviceBuffer<double> means_;
};

DenseMatrix centred(const Task& task, DenseMatrix matrix) {
  const ColumnMeans taken(task, matrix);
  return matrix;
}

/// Puts the known entries into a guess.
DenseMatrix with_known(const DenseMatrix& input, DenseMatrix guess) {
  fill_missing(input.data(), guess.data(), guess.size(), guess.parts, guess.data());
  return guess;
}

}  // namespace

void complete_matrix_start(Task& task) {
  const DenseMatrix matrix = read_matrix(task, "input");
  const Index known =
      matrix.size() - (matrix.parts == 2 ? count_nan(as_complex(matrix.data()), matrix.size())
                                         : count_nan(matrix.data(), matrix.size()));
  const Index rank = linalg::completion_rank(matrix_shape_of(task), known, task.parameters());
  task.count("blank", count_blank_lines(matrix.data(), matrix.rows, matrix.columns, matrix.parts));
  if (linalg::may_be_long_form(task.spec(), task.parameters()))
    linalg::refuse_long_form(fetch(matrix.data(), matrix.size()), matrix.columns);
  const auto sizes_of = [lines = matrix.rows + matrix.columns](const DenseMatrix& own) {
    const DeviceBuffer<double> found(lines);
    line_sizes(own.data(), own.rows, own.columns, own.parts, found.data());
    return fetch(found.data(), lines);
  };
  Numbers sizes = sizes_of(centred(task, read_matrix(task, "input")));
  std::copy_n(sizes_of(matrix).begin(), matrix.rows, sizes.begin());
  const Numbers factors = linalg::unit_factors(
      sizes, [&] { return fetch(matrix.data(), matrix.size()); }, task.spec(), task.parameters());
  const DenseMatrix zeros = matrix.blank();
  clear(zeros.data(), zeros.length() * Index{sizeof(double)});
  task.clear_outputs();
  task.set("factors", factors);
  task.set(
      "scale",
      sketched_svd(
          task,
          with_known(centred(task, in_units(matrix, DeviceBuffer(factors).data(), false)), zeros),
          rank + linalg::completion_extra, 1)
          .values());
  task.set("known", {static_cast<double>(known)});
}

void complete_matrix_step(Task& task) {
  const Parameters& given = task.parameters();
  const Index rank =
      linalg::completion_rank(matrix_shape_of(task), std::llround(task.number("known")), given);
  const double amount = task.number("scale") *
                        std::max(given.real("weight"),
                                 std::pow(linalg::completion_decay, given.integer("iteration")));
  const DenseMatrix before = read_matrix(task, "estimate");
  const DenseMatrix guess =
      combination(1 + linalg::completion_momentum, before, -linalg::completion_momentum,
                  read_matrix(task, "previous"));
  const ColumnMeans means(task,
                          with_known(centred(task, in_units(read_matrix(task, "input"),
                                                            task.input<double>("factors"), false)),
                                     guess));
  const Svd svd = sketched_svd(task, guess, rank + linalg::completion_extra, 1);
  const DenseMatrix estimate = means.restored(svd.thresholded(
      rank < std::ssize(svd.values()) ? std::max(amount, svd.values()[rank]) : amount, rank,
      centres_columns(task) ? 2 : 1));
  write_matrix(task, "estimate", estimate);
  task.pass_on("estimate", "previous");
  set_residual(task, before, estimate);
}

void complete_matrix_finish(Task& task) {
  const auto* factors = task.input<double>("factors");
  const ColumnMeans means(task, in_units(read_matrix(task, "input"), factors, false));
  const DenseMatrix estimate =
      in_units(means.restored(read_matrix(task, "estimate")), factors, true);
  write_matrix(task, "low_rank", estimate);
  write_matrix(task, "output", with_known(read_matrix(task, "input"), estimate));
}

}  // namespace lockstep::gpu
