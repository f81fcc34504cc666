#include "cpu_reference/algebra/dense.hpp"

#include <array>
#include <utility>

#include <Eigen/QR>

#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/algebra/bidiagonal.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Eigen cuts a product's sums to fit the caches, so by default its bits would vary with the
/// processor. With these sizes, a tile's packed operands also fit on the stack.
[[maybe_unused]] const bool cache_sizes_fixed = [] {
  Eigen::setCpuCacheSizes(8 << 10, 256 << 10, 2 << 20);
  return true;
}();

/// The side of the part of a product that one thread takes.
constexpr Index product_tile = 64;

template <class E>
using MatrixView = Eigen::Map<Eigen::MatrixX<E>>;

/// Eigen stores by columns, so it sees a Matrix as its transpose.
template <class E>
MatrixView<E> transpose_of(Matrix<E>& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}

template <class E>
Eigen::Map<const Eigen::MatrixX<E>> transpose_of(const Matrix<E>& matrix) {
  return {matrix.values.data(), matrix.columns, matrix.rows};
}

template <class E>
E phase_of(E value) {
  return value == E{} ? E{1} : value / std::abs(value);
}

/// Householder's QR in place, which leaves R above the reflections. Returns their coefficients.
template <class E>
Eigen::VectorX<E> factorise_qr(MatrixView<E> matrix) {
  return Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixX<E>>>(matrix).hCoeffs();
}

/// The leading columns of the reflections' product, as rows. Reflection k lies in column k of
/// `packed`, and acts from row k + shift on.
template <class E>
Matrix<E> product_of(MatrixView<E> packed, const Eigen::VectorX<E>& coefficients, Index shift,
                     const Monitor& monitor) {
  constexpr Index group = 8;
  Matrix<E> product{packed.cols(), packed.rows()};
  MatrixView<E> q = transpose_of(product);
  q.diagonal().setOnes();
  parallel_ranges(q.cols(), group, monitor, [&](Range columns) {
    std::array<E, group> work{};
    for (Index k = columns.to - shift - 1; k >= 0; --k) {
      const Index length = q.rows() - k - shift;
      const Index left = std::max(columns.from, k + shift);
      q.block(k + shift, left, length, columns.to - left)
          .applyHouseholderOnTheLeft(packed.col(k).tail(length - 1), conjugate(coefficients[k]),
                                     work.data());
    }
  });
  return product;
}

/// The R of tall / scale = Q R. Threads take blocks of rows, and then blocks of those blocks' R.
template <class E>
Matrix<E> triangle_of(const Matrix<E>& tall, Real<E> scale, const Monitor& monitor) {
  const Index n = tall.columns;
  const Index height = std::max<Index>(16 * n, 1024);
  Matrix<E> stacked{tall.rows / height * n + std::min(n, tall.rows % height), n};
  parallel_ranges(tall.rows, height, monitor, [&](Range rows) {
    Eigen::MatrixX<E> block =
        transpose_of(tall).middleCols(rows.from, rows.size()).transpose() / scale;
    factorise_qr<E>({block.data(), rows.size(), n});
    for (Index i = 0; i < std::min(n, rows.size()); ++i) {
      for (Index j = i; j < n; ++j) stacked.row(rows.from / height * n + i)[j] = block(i, j);
    }
  });
  if (stacked.rows == n) return stacked;
  return triangle_of<E>(stacked, 1, {monitor.stop});
}

/// Makes a square matrix bidiagonal by reflections from either side. Returns the columns of V, as
/// rows.
template <class E>
Matrix<E> bidiagonalise(Eigen::MatrixX<E> square, Vector<Real<E>>& diagonal, Vector<Real<E>>& above,
                        const Monitor& monitor) {
  const Index n = square.rows();
  MatrixView<E> a(square.data(), n, n);
  Eigen::VectorX<E> coefficients(n);
  Vector<E> work(n);
  for (Index k = 0; k < n; ++k) {
    monitor.report(static_cast<double>(k) / static_cast<double>(n));
    const Index rest = n - k - 1;
    a.col(k).tail(rest + 1).makeHouseholderInPlace(coefficients[k], diagonal.emplace_back());
    if (rest == 0) break;
    a.block(k, k + 1, rest + 1, rest)
        .applyHouseholderOnTheLeft(a.col(k).tail(rest), coefficients[k], work.data());
    // U is not wanted, so the right reflection takes the left one's place.
    a.col(k).tail(rest) = a.row(k).tail(rest).adjoint();
    a.col(k).tail(rest).makeHouseholderInPlace(coefficients[k], above.emplace_back());
    a.block(k + 1, k + 1, rest, rest)
        .applyHouseholderOnTheRight(a.col(k).tail(rest - 1), conjugate(coefficients[k]),
                                    work.data());
  }
  return product_of(a, coefficients, 1, {monitor.stop});
}

/// The singular values of a matrix that is not wide, and its V'.
template <class E>
std::pair<Vector<Real<E>>, Matrix<E>> decompose(const Matrix<E>& tall, const Monitor& monitor) {
  using R = Real<E>;
  const Index n = tall.columns;
  if (!std::isfinite(squared_norm(tall.values))) linalg::refuse_not_finite();
  // A power of two keeps squares in range, and costs no digits.
  const R greatest = greatest_magnitude(tall.values);
  const R scale = greatest > 0 ? std::ldexp(R{1}, std::ilogb(greatest)) : 1;
  Eigen::MatrixX<E> square;
  if (tall.rows > n) {
    const Matrix<E> triangle = triangle_of(tall, scale, monitor.part(0, 3));
    square = transpose_of(triangle).transpose();
  } else {
    square = transpose_of(tall).transpose() / scale;
  }
  Vector<R> diagonal;
  Vector<R> above;
  Matrix<E> vectors = bidiagonalise(std::move(square), diagonal, above, monitor.part(1, 3));
  Bidiagonal<R> form{
      std::move(diagonal),
      std::move(above),
      {reinterpret_cast<R*>(vectors.values.data()), is_complex_type<E> ? 2 * n : n, n}};
  form.diagonalise(monitor.part(2, 3));
  Shape order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index k) { return std::pair(-std::abs(form.diagonal[k]), k); });
  return {tabulate(n, [&](Index k) { return scale * std::abs(form.diagonal[order[k]]); }),
          {n, n,
           tabulate(n * n, [&](Index i) { return conjugate(vectors.row(order[i / n])[i % n]); })}};
}

}  // namespace

template <class E>
Matrix<E> Matrix<E>::adjoint() const {
  Matrix result{columns, rows};
  parallel_ranges(rows, 32, {}, [&](Range run) {
    transpose_of(result).middleRows(run.from, run.size()) =
        transpose_of(*this).middleCols(run.from, run.size()).adjoint();
  });
  return result;
}

template <class E>
Matrix<E> Matrix<E>::times(const Matrix& right, const Monitor& monitor) const {
  Matrix result{rows, right.columns};
  const Index across = (right.columns + product_tile - 1) / product_tile;
  parallel_for((rows + product_tile - 1) / product_tile * across, monitor, [&](Index tile) {
    const Index top = tile / across * product_tile;
    const Index left = tile % across * product_tile;
    const Index height = std::min(product_tile, rows - top);
    const Index width = std::min(product_tile, right.columns - left);
    transpose_of(result).block(left, top, width, height).noalias() +=
        transpose_of(right).middleRows(left, width) * transpose_of(*this).middleCols(top, height);
  });
  return result;
}

template <class E>
Matrix<E> Matrix<E>::orthonormal(const Monitor& monitor) const {
  Matrix conjugates = adjoint();
  const Eigen::VectorX<E> coefficients = factorise_qr(transpose_of(conjugates));
  conjugates = product_of(transpose_of(conjugates), coefficients, 0, monitor);
  return conjugates.adjoint();
}

template <class E>
Svd<E>::Svd(Matrix<E> matrix, const Monitor& monitor)
    : wide_(matrix.rows < matrix.columns),
      tall_(wide_ ? matrix.adjoint() : std::move(matrix)),
      monitor_(monitor) {
  std::tie(values_, right_) = decompose(tall_, monitor);
}

template <class E>
Svd<E>::Svd(Matrix<E> matrix, Matrix<E> start, Index passes, const Monitor& monitor)
    : wide_(matrix.rows < matrix.columns),
      tall_(wide_ ? matrix.adjoint() : std::move(matrix)),
      monitor_(monitor) {
  for (Index pass = 0; pass < passes; ++pass)
    start = tall_.times(start, monitor)
                .orthonormal(monitor)
                .adjoint()
                .times(tall_, monitor)
                .adjoint()
                .orthonormal(monitor);
  std::tie(values_, right_) = decompose(tall_.times(start, monitor), monitor);
  right_ = right_.times(start.adjoint(), monitor);
}

template <class E>
Matrix<E> Svd<E>::leading(Index rank) const {
  return {
      rank, right_.columns, {right_.values.begin(), right_.values.begin() + rank * right_.columns}};
}

template <class E>
Matrix<E> Svd<E>::shrunk(Real<E> amount, Index rank, int exponent) const {
  Index kept = 1;
  while (kept < rank && values_[kept] > amount) ++kept;
  Matrix<E> right = leading(kept);
  const Matrix<E> left = tall_.times(right.adjoint(), monitor_);
  for (Index k = 0; k < kept; ++k) {
    const Real<E> value = values_[k];
    transpose_of(right).col(k) *=
        value > amount ? 1 - std::pow(amount / value, static_cast<Real<E>>(exponent)) : 0;
  }
  return wide_ ? right.adjoint().times(left.adjoint(), monitor_) : left.times(right, monitor_);
}

template <class E>
std::pair<Matrix<E>, Matrix<E>> Svd<E>::factors(Index rank) const {
  const Matrix<E> right = leading(rank);
  // Dividing by the values would fail for those that are only rounding.
  const Matrix<E> image = tall_.times(right.adjoint(), monitor_);
  Matrix<E> left = image.orthonormal(monitor_);
  Eigen::VectorX<E> phases = Eigen::VectorX<E>::Zero(rank);
  for (Index i = 0; i < left.rows; ++i)
    phases += transpose_of(left).col(i).conjugate().cwiseProduct(transpose_of(image).col(i));
  for (E& phase : phases) phase = phase_of(phase);
  transpose_of(left).array().colwise() *= phases.array();
  if (wide_) return {right.adjoint(), left.adjoint()};
  return {std::move(left), right};
}

template <class E>
Matrix<E> Svd<E>::right_factor(Index rank) const {
  return wide_ ? factors(rank).second : leading(rank);
}

template struct Matrix<double>;
template struct Matrix<long double>;
template struct Matrix<std::complex<double>>;
template struct Matrix<std::complex<long double>>;
template class Svd<double>;
template class Svd<long double>;
template class Svd<std::complex<double>>;
template class Svd<std::complex<long double>>;

}  // namespace lockstep::cpu
