
#include "gpu/stages/linalg/dense.hpp"

#include <cmath>

#include "core/stages/linalg/definitions.hpp"
#include "gpu/array/convert.hpp"
#include "gpu/array/reorder.hpp"
#include "gpu/operators/matrix.hpp"
#include "gpu/stages/linalg/dense_kernels.hpp"

namespace lockstep::gpu {
namespace {

/// A matrix's memory as cuBLAS and cuSOLVER see it, which is its transpose.
ColumnMajor transposed(const DenseMatrix& matrix) {
  return {matrix.data(), matrix.columns, matrix.rows, matrix.parts == 2};
}

DType type_of(const DenseMatrix& matrix) {
  return matrix.parts == 2 ? DType::complex128 : DType::float64;
}

/// A matrix of floats, row by row, as those libraries see it.
ColumnMajor transposed(const float* values, Index rows, Index columns, int parts) {
  return {const_cast<float*>(values), columns, rows, parts == 2, true};
}

DeviceBuffer<float> rounded(const DenseMatrix& matrix) {
  DeviceBuffer<float> values(matrix.length());
  matrix.write_to(values.data(), in_precision(type_of(matrix), DType::float32));
  return values;
}

/// All three are transposed, so the factors change places.
void multiply(Task& task, ColumnMajor left, ColumnMajor right, Adjoint adjoint, double factor,
              ColumnMajor out) {
  const auto work = [&](DenseLibrary& dense) {
    dense.multiply(right, adjoint == Adjoint::right, left, adjoint == Adjoint::left, factor, out);
  };
  constexpr double many_products = 1e11;  // A second on a card with little float64.
  const double products =
      static_cast<double>(left.rows * left.columns) * static_cast<double>(out.rows);
  products > many_products ? task.run_long_call(work) : work(task.dense());
}

DenseMatrix orthonormal(Task& task, const DenseMatrix& tall) {
  const DenseMatrix columns = tall.adjoint();
  task.run_long_call([&](DenseLibrary& dense) { dense.factor_qr(transposed(columns), true); });
  return columns.adjoint();
}

void require_finite(const DenseMatrix& matrix) {
  if (!std::isfinite(Vectors<double>::squared_norm(matrix.data(), matrix.length())))
    linalg::refuse_not_finite();
}

}  // namespace

DenseMatrix DenseMatrix::adjoint() const {
  DenseMatrix result{columns, rows, parts};
  reorder(data(), result.data(), size_of(type_of(*this)), {{columns, 1, rows}, {rows, columns, 1}});
  if (parts == 2) negate_imaginary(result.data(), size());
  return result;
}

DenseMatrix DenseMatrix::rows_times(const std::vector<double>& factors) const {
  DenseMatrix result = blank();
  scale_rows(data(), rows, columns * parts, DeviceBuffer(factors).data(), result.data());
  return result;
}

void DenseMatrix::fill_from(const void* elements, DType type) const {
  convert(elements, type, data(), type_of(*this), size());
}

void DenseMatrix::write_to(void* elements, DType type) const {
  convert(data(), type_of(*this), elements, type, size());
}

DenseMatrix product(Task& task, const DenseMatrix& left, const DenseMatrix& right, Adjoint adjoint,
                    double factor) {
  DenseMatrix result{adjoint == Adjoint::left ? left.columns : left.rows,
                     adjoint == Adjoint::right ? right.rows : right.columns, left.parts};
  multiply(task, transposed(left), transposed(right), adjoint, factor, transposed(result));
  return result;
}

void write_single_product(Task& task, const DenseMatrix& left, const DenseMatrix& right,
                          float* out) {
  multiply(task, transposed(rounded(left).data(), left.rows, left.columns, left.parts),
           transposed(rounded(right).data(), right.rows, right.columns, left.parts),
           Adjoint::neither, 1, transposed(out, left.rows, right.columns, left.parts));
}

Svd::Svd(Task& task, const DenseMatrix& matrix, By by)
    : task_(task),
      wide_(matrix.rows < matrix.columns),
      tall_(wide_ ? matrix.adjoint() : matrix),
      right_(decompose(tall_, by)) {}

Svd::Svd(Task& task, const DenseMatrix& matrix, DenseMatrix start, Index passes)
    : task_(task),
      wide_(matrix.rows < matrix.columns),
      tall_(wide_ ? matrix.adjoint() : matrix),
      right_(std::move(start)) {
  DenseMatrix basis = right_;
  for (Index pass = 0; pass < passes; ++pass) {
    const DenseMatrix image = product(task, tall_, basis);
    if (pass == 0) require_finite(image);
    // Two products in double lose only what lies below float32's rounding.
    const bool single = task.call().precision == Precision::float32;
    basis = orthonormal(
        task, product(task, tall_, single ? image : orthonormal(task, image), Adjoint::left));
  }
  right_ = product(task, decompose(product(task, tall_, basis)), basis, Adjoint::right);
}

DenseMatrix Svd::decompose(const DenseMatrix& tall, By by) {
  const Index side = tall.columns;
  const DeviceBuffer<double> found(2 * side);
  if (by == By::precision && task_.call().precision == Precision::float32) {
    // Negated, so that the greatest comes first.
    DenseMatrix gram = product(task_, tall, tall, Adjoint::left, -1);
    require_finite(gram);
    task_.run_long_call(
        [&](DenseLibrary& dense) { dense.diagonalise(transposed(gram), found.data()); });
    values_ = fetch(found.data(), side);
    for (double& value : values_) value = value < 0 ? std::sqrt(-value) : 0;
    return gram;
  }
  require_finite(tall);
  const DenseMatrix columns = tall.adjoint();
  task_.run_long_call([&](DenseLibrary& dense) { dense.factor_qr(transposed(columns), false); });
  // The eigenvectors of -[0 R'; R 0] for its negative eigenvalues are (v; u) / sqrt(2).
  const DenseMatrix paired{2 * side, 2 * side, tall.parts};
  pair_triangle(columns.data(), tall.rows, side, tall.parts, paired.data());
  task_.run_long_call(
      [&](DenseLibrary& dense) { dense.diagonalise(transposed(paired), found.data()); });
  values_ = fetch(found.data(), side);
  for (double& value : values_) value = value < 0 ? -value : 0;
  DenseMatrix right{side, side, tall.parts};
  unpair_vectors(paired.data(), side, tall.parts, right.data());
  return right;
}

std::vector<double> Svd::kept_shares(double amount, Index rank, int exponent) const {
  std::vector<double> factors;
  for (const double value : std::span(values_).first(rank)) {
    if (value > amount) factors.push_back(1 - std::pow(amount / value, exponent));
  }
  if (factors.empty()) factors.push_back(0);
  return factors;
}

/// With F for the shares, a tall matrix A becomes (A V) (F V'), and a wide one (V F) (V' A).
void Svd::write_thresholded(const float* matrix, double amount, float* out) const {
  const std::vector<double> shares = kept_shares(amount, std::ssize(values_), 1);
  const Index rank = std::ssize(shares);
  const DeviceBuffer<float> plain = rounded(leading(rank));
  const DeviceBuffer<float> shrunk = rounded(leading(rank).rows_times(shares));
  const DeviceBuffer<float> image(tall_.rows * rank * tall_.parts);
  const auto vectors = [&](const DeviceBuffer<float>& values) {
    return transposed(values.data(), rank, tall_.columns, tall_.parts);
  };
  const auto along_the_longer = [&](const float* values, Index shorter) {
    return wide_ ? transposed(values, shorter, tall_.rows, tall_.parts)
                 : transposed(values, tall_.rows, shorter, tall_.parts);
  };
  const ColumnMajor given = along_the_longer(matrix, tall_.columns);
  const ColumnMajor between = along_the_longer(image.data(), rank);
  const ColumnMajor result = along_the_longer(out, tall_.columns);
  if (wide_) {
    multiply(task_, vectors(plain), given, Adjoint::neither, 1, between);
    multiply(task_, vectors(shrunk), between, Adjoint::left, 1, result);
  } else {
    multiply(task_, given, vectors(plain), Adjoint::right, 1, between);
    multiply(task_, between, vectors(shrunk), Adjoint::neither, 1, result);
  }
}

DenseMatrix Svd::thresholded(double amount, Index rank, int exponent) const {
  const std::vector<double> factors = kept_shares(amount, rank, exponent);
  const DenseMatrix right = leading(std::ssize(factors));
  const DenseMatrix result =
      product(task_, product(task_, tall_, right, Adjoint::right), right.rows_times(factors));
  return wide_ ? result.adjoint() : result;
}

std::pair<DenseMatrix, DenseMatrix> Svd::factors(Index rank) const {
  // Dividing by the values would fail for those that are only rounding. The diagonal of a
  // Householder R is real, so only signs are left to set.
  const DenseMatrix image = product(task_, tall_, leading(rank), Adjoint::right);
  const DenseMatrix left = orthonormal(task_, image);
  const DenseMatrix triangle = product(task_, left, image, Adjoint::left);
  const std::vector<double> entries = fetch(triangle.data(), triangle.length());
  std::vector<double> signs(rank);
  for (Index k = 0; k < rank; ++k)
    signs[k] = std::copysign(1, entries[k * (rank + 1) * left.parts]);
  const DenseMatrix right = leading(rank).rows_times(signs);
  return wide_ ? std::pair(right.adjoint(), left.adjoint()) : std::pair(left, right);
}

}  // namespace lockstep::gpu
