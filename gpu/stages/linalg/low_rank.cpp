#include <cmath>

#include "core/stages/linalg/stages.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/linalg/kernels.hpp"
#include "gpu/stages/linalg/stages.hpp"

namespace lockstep::gpu {
namespace {

using Doubles = Vectors<double>;

linalg::MatrixShape shape_of(const Task& task) {
  return linalg::matrix_of(task.spec(), task.parameters());
}

Matrix read(Task& task, const std::string& name) {
  const DType type = task.spec(name).dtype;
  Matrix matrix{shape_of(task).rows, shape_of(task).columns, is_complex(type) ? 2 : 1};
  matrix.fill_from(task.input_as(name, type), type);
  return matrix;
}

void write(const Task& task, std::string_view name, const Matrix& matrix) {
  matrix.write_to(task.output_memory(output_index(task.call(), name)),
                  task.output_spec(name).dtype);
}

/// a x + b y
Matrix weighed(double a, const Matrix& x, double b, const Matrix& y) {
  Matrix sum = x.blank();
  Doubles::weigh(sum.data(), sum.length(), a, x.data(), b, y.data());
  return sum;
}

void set_residual(Task& task, const Matrix& other, const Matrix& whole) {
  task.set_residual(Doubles::distance(other.data(), whole.data(), whole.length()));
}

Svd sketch(Task& task, const Matrix& matrix, Index directions, Index passes) {
  const Index side = shape_of(task).shorter();
  const Matrix start{side, std::min(side, directions), matrix.parts};
  start.fill_from(
      DeviceBuffer(linalg::random_matrix({start.rows, start.columns}, task.parameters())).data(),
      DType::float64);
  return {task, matrix, start, passes};
}

void factorise(Task& task) {
  const Parameters& given = task.parameters();
  const Index rank = task.output_spec("values").size();
  const Matrix input = read(task, "input");
  const Svd svd = given.has("passes")
                      ? sketch(task, input, rank + given.integer("extra"), given.integer("passes"))
                      : Svd(task, input);
  task.set("values", svd.values());
  const auto [left, right] = svd.factors(rank);
  write(task, "left", left);
  write(task, "right", right);
  write(task, "output", product(task, left, right.rows_times(svd.values())));
}

void svt(Task& task) {
  const Svd svd(task, read(task, "input"));
  double amount = task.parameters().real("threshold");
  if (task.parameters().choice("scale") == "relative") amount *= svd.values().front();
  write(task, "output", svd.shrunk(amount, shape_of(task).shorter()));
  task.set("values", svd.values());
}

void start_pursuit(Task& task) {
  const Matrix input = read(task, "input");
  const Svd svd(task, input);
  const double norm = svd.values().front();
  const auto greatest = [](const Matrix& matrix) {
    return Doubles::greatest_magnitude(matrix.data(), matrix.size(), matrix.parts);
  };
  const auto [left, right] = svd.factors(1);
  const double weight = linalg::pursuit_weight(
      shape_of(task), norm > 0 ? greatest(input.rows < input.columns ? right : left) : 0,
      task.parameters());
  const double dual_norm = std::max(norm, greatest(input) / weight);
  task.clear_outputs();
  write(task, "multiplier",
        weighed(linalg::pursuit_threshold(1) * quotient(norm, dual_norm), input, 0, input));
  task.set("scale", {norm});
  task.set("penalty", {weight});
}

void step_pursuit(Task& task) {
  const Index k = task.parameters().integer("iteration");
  const double amount = linalg::pursuit_threshold(k) * task.number("scale");
  const Matrix input = read(task, "input");
  const Matrix aim = weighed(1, input, 1, read(task, "multiplier"));
  const Matrix sparse = weighed(1, aim, -1, read(task, "low_rank"));
  Doubles::shrink(sparse.data(), sparse.size(), sparse.parts, amount * task.number("penalty"));
  const Matrix rest = weighed(1, aim, -1, sparse);
  const Matrix low_rank = Svd(task, rest).shrunk(amount, shape_of(task).shorter());
  const double decay = linalg::pursuit_threshold(k + 1) / linalg::pursuit_threshold(k);
  write(task, "low_rank", low_rank);
  write(task, "sparse", sparse);
  write(task, "multiplier", weighed(decay, rest, -decay, low_rank));
  set_residual(task, weighed(1, low_rank, 1, sparse), input);
}

void finish_pursuit(Task& task) {
  task.pass_on("low_rank", "output");
  task.pass_on("sparse", "sparse");
}

Matrix in_units(Matrix matrix, const double* factors, bool undo) {
  scale_lines(matrix.data(), matrix.rows, matrix.columns, matrix.parts, factors, undo);
  return matrix;
}

bool centres(const Task& task) { return task.parameters().choice("method") == "pca"; }

/// The means of a matrix's columns, which it loses; none unless the method has them.
class ColumnMeans {
 public:
  ColumnMeans(const Task& task, const Matrix& matrix)
      : used_(centres(task)), means_(matrix.columns * matrix.parts) {
    if (used_)
      column_means(matrix.data(), matrix.rows, matrix.columns, matrix.parts, means_.data());
    shift(matrix, -1);
  }

  [[nodiscard]] Matrix restored(Matrix matrix) const {
    shift(matrix, 1);
    return matrix;
  }

 private:
  void shift(const Matrix& matrix, double sign) const {
    if (used_)
      add_to_rows(matrix.data(), matrix.rows, matrix.columns * matrix.parts, sign, means_.data());
  }

  bool used_;
  DeviceBuffer<double> means_;
};

Matrix centred(const Task& task, Matrix matrix) {
  const ColumnMeans taken(task, matrix);
  return matrix;
}

/// Puts the known entries into a guess.
Matrix with_known(const Matrix& input, Matrix guess) {
  fill_missing(input.data(), guess.data(), guess.size(), guess.parts, guess.data());
  return guess;
}

void start_completion(Task& task) {
  const Matrix matrix = read(task, "input");
  const Index known = count_known(matrix.data(), matrix.size(), matrix.parts);
  const Index rank = linalg::completion_rank(shape_of(task), known, task.parameters());
  task.count("blank", count_blank_lines(matrix.data(), matrix.rows, matrix.columns, matrix.parts));
  if (linalg::may_be_long_form(task.spec(), task.parameters()))
    linalg::refuse_long_form(fetch(matrix.data(), matrix.size()), matrix.columns);
  const auto sizes_of = [lines = matrix.rows + matrix.columns](const Matrix& own) {
    const DeviceBuffer<double> found(lines);
    line_sizes(own.data(), own.rows, own.columns, own.parts, found.data());
    return fetch(found.data(), lines);
  };
  Numbers sizes = sizes_of(centred(task, read(task, "input")));
  std::copy_n(sizes_of(matrix).begin(), matrix.rows, sizes.begin());
  const Numbers factors = linalg::unit_factors(
      sizes, [&] { return fetch(matrix.data(), matrix.size()); }, task.spec(), task.parameters());
  const Matrix zeros = matrix.blank();
  clear(zeros.data(), zeros.length() * Index{sizeof(double)});
  task.clear_outputs();
  task.set("factors", factors);
  task.set("scale",
           sketch(task,
                  with_known(centred(task, in_units(matrix, DeviceBuffer(factors).data(), false)),
                             zeros),
                  rank + linalg::completion_extra, 1)
               .values());
  task.set("known", {static_cast<double>(known)});
}

void step_completion(Task& task) {
  const Parameters& given = task.parameters();
  const Index rank =
      linalg::completion_rank(shape_of(task), std::llround(task.number("known")), given);
  const double amount = task.number("scale") *
                        std::max(given.real("weight"),
                                 std::pow(linalg::completion_decay, given.integer("iteration")));
  const Matrix before = read(task, "estimate");
  const Matrix guess = weighed(1 + linalg::completion_momentum, before,
                               -linalg::completion_momentum, read(task, "previous"));
  const ColumnMeans means(
      task,
      with_known(centred(task, in_units(read(task, "input"), task.input<double>("factors"), false)),
                 guess));
  const Svd svd = sketch(task, guess, rank + linalg::completion_extra, 1);
  const Matrix estimate = means.restored(
      svd.shrunk(rank < std::ssize(svd.values()) ? std::max(amount, svd.values()[rank]) : amount,
                 rank, centres(task) ? 2 : 1));
  write(task, "estimate", estimate);
  task.pass_on("estimate", "previous");
  set_residual(task, before, estimate);
}

void finish_completion(Task& task) {
  const auto* factors = task.input<double>("factors");
  const ColumnMeans means(task, in_units(read(task, "input"), factors, false));
  const Matrix estimate = in_units(means.restored(read(task, "estimate")), factors, true);
  write(task, "low_rank", estimate);
  write(task, "output", with_known(read(task, "input"), estimate));
}

}  // namespace

std::vector<Implementation> low_rank_stages() {
  return {{"svd", factorise},
          {"randomized_svd", factorise},
          {"svt", svt},
          {"robust_pca.start", start_pursuit},
          {"robust_pca.step", step_pursuit},
          {"robust_pca.finish", finish_pursuit},
          {"complete_matrix.start", start_completion},
          {"complete_matrix.step", step_completion},
          {"complete_matrix.finish", finish_completion}};
}

}  // namespace lockstep::gpu
