// The SVD of a bidiagonal matrix, by Golub and Kahan's QR iteration (SIAM J. Numer. Anal. B 2, 205,
// 1965). Neither of Eigen 3.4.0's own SVDs will do: BDCSVD gives wrong values and vectors for some
// matrices whose singular values repeat, and JacobiSVD takes ten times as long.

#pragma once

#include <limits>
#include <utility>

#include <Eigen/Jacobi>

#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// The real, upper bidiagonal B of a matrix U B V'.
template <class R>
struct Bidiagonal {
  Vector<R> diagonal;
  Vector<R> above;
  Eigen::Map<Eigen::MatrixX<R>> vectors;  ///< V, with a complex entry as two rows.

  /// Sweeps with Wilkinson's shift until B is diagonal, and rotates V to match.
  void diagonalise(const Monitor& monitor) {
    const Index n = std::ssize(diagonal);
    constexpr R epsilon = std::numeric_limits<R>::epsilon();
    const R tiny = epsilon / 4 * std::max(greatest_magnitude(diagonal), greatest_magnitude(above));
    // Between equal values, an entry that is lost in their rounding would never shrink further.
    const auto couples = [&](Index k) {
      return std::abs(above[k]) >
             std::max(tiny, epsilon * (std::abs(diagonal[k]) + std::abs(diagonal[k + 1])));
    };
    for (Index last = n - 1, sweeps = 0; last > 0; ++sweeps) {
      if (sweeps > 100 * n) throw StageFailure("the singular value decomposition did not converge");
      monitor.report(1 - static_cast<double>(last) / static_cast<double>(n));
      Index first = last;
      while (first > 0 && couples(first - 1)) --first;
      Index zero = first;
      while (zero < last && std::abs(diagonal[zero]) > tiny) ++zero;
      if (first == last) {
        --last;
      } else if (zero < last) {
        clear_row(zero, last);
      } else {
        sweep(first, last);
      }
    }
  }

 private:
  using Rotation = Eigen::JacobiRotation<R>;

  /// The rotation that takes (a, b) to (length, 0).
  static Rotation givens(R a, R b, R* length) {
    Rotation rotation;
    rotation.makeGivens(a, b, length);
    return rotation;
  }

  static void rotate(const Rotation& by, R& a, R& b) {
    const R first = by.c() * a - by.s() * b;
    b = by.s() * a + by.c() * b;
    a = first;
  }

  /// A row whose diagonal entry is 0 is rotated into the later ones.
  void clear_row(Index row, Index last) {
    R stray = std::exchange(above[row], 0);
    for (Index k = row + 1; k <= last; ++k) {
      const Rotation left = givens(diagonal[k], stray, &diagonal[k]);
      if (k < last) rotate(left, above[k], stray = 0);
    }
  }

  void sweep(Index first, Index last) {
    const R a = squared(diagonal[last - 1]) + (last - 1 > first ? squared(above[last - 2]) : 0);
    const R b = diagonal[last - 1] * above[last - 1];
    const R c = squared(diagonal[last]) + squared(above[last - 1]);
    const R half = (a - c) / 2;
    const R shift = c - b * ratio(b, half + std::copysign(std::hypot(half, b), half));
    R lead = squared(diagonal[first]) - shift;
    R bulge = diagonal[first] * above[first];
    for (Index k = first; k < last; ++k) {
      const Rotation right = givens(lead, bulge, k > first ? &above[k - 1] : nullptr);
      rotate(right, diagonal[k], above[k]);
      rotate(right, bulge = 0, diagonal[k + 1]);
      vectors.applyOnTheRight(k, k + 1, right);
      const Rotation left = givens(diagonal[k], bulge, &diagonal[k]);
      rotate(left, above[k], diagonal[k + 1]);
      lead = above[k];
      if (k + 1 < last) rotate(left, bulge = 0, above[k + 1]);
    }
  }
};

}  // namespace lockstep::cpu
