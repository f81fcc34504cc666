// Dense linear algebra, for double and long double and their complex types. Eigen does the work,
// and as its templates are slow to compile, they are instantiated once, behind these.

#pragma once

#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// A dense matrix, stored row by row.
template <class E>
struct Matrix {
  Index rows = 0;
  Index columns = 0;
  Vector<E> values = Vector<E>(rows * columns);

  [[nodiscard]] E* row(Index i) { return &values[i * columns]; }
  [[nodiscard]] const E* row(Index i) const { return &values[i * columns]; }

  [[nodiscard]] Matrix adjoint() const;
  [[nodiscard]] Matrix times(const Matrix& right, const Monitor& monitor) const;

  /// The Q of its QR factorisation, for a matrix that has no more columns than rows.
  [[nodiscard]] Matrix orthonormal(const Monitor& monitor) const;
};

/// A matrix's singular values, greatest first, and their vectors.
template <class E>
class Svd {
 public:
  using Values = Vector<Real<E>>;

  /// Throws InputError unless the matrix is finite.
  Svd(Matrix<E> matrix, const Monitor& monitor);

  /// Decomposes the matrix within the directions that `passes` power iterations make of `start`,
  /// which has a row for each index of the shorter side.
  Svd(Matrix<E> matrix, Matrix<E> start, Index passes, const Monitor& monitor);

  [[nodiscard]] const Values& values() const { return values_; }

  /// The matrix of the first `rank` components alone, with each value v times max(0, 1 - (amount /
  /// v)^exponent).
  [[nodiscard]] Matrix<E> shrunk(Real<E> amount, Index rank, int exponent = 1) const;

  /// U and V' of the leading components.
  [[nodiscard]] std::pair<Matrix<E>, Matrix<E>> factors(Index rank) const;

  /// V' alone, which for a tall matrix spares the work on U.
  [[nodiscard]] Matrix<E> right_factor(Index rank) const;

 private:
  [[nodiscard]] Matrix<E> leading(Index rank) const;

  bool wide_;
  Matrix<E> tall_;  ///< The matrix, or its adjoint if it is wide.
  Values values_;
  Matrix<E> right_;  ///< V' of the tall one.
  const Monitor& monitor_;
};

}  // namespace lockstep::cpu
