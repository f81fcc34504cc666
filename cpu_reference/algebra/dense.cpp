#include "cpu_reference/algebra/dense.hpp"

#include <array>
#include <limits>
#include <utility>

#include "core/stages/linalg/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// The sum of conj(a) b, in four interleaved parts.
template <class E>
E inner(const E* a, const E* b, Index count) {
  std::array<E, 4> sums{};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    for (Index k = 0; k < 4; ++k) sums[k] += conjugate(a[i + k]) * b[i + k];
  }
  for (; i < count; ++i) sums[0] += conjugate(a[i]) * b[i];
  return sums[0] + sums[1] + (sums[2] + sums[3]);
}

template <class E>
void add_multiple(E* sum, E factor, const E* terms, Index count) {
  for (Index i = 0; i < count; ++i) sum[i] += factor * terms[i];
}

template <class E>
E phase_of(E value) {
  return value == E{} ? E{1} : value / std::abs(value);
}

/// Householder's I - weight v v', on the indices from `first` on.
template <class E>
struct Reflection {
  Index first;
  Vector<E> v;
  Real<E> weight = 0;
  E head{};  ///< The one entry that is left of the vector that it was made from.

  Reflection(Index from, Vector<E> x) : first(from), v(std::move(x)) {
    const Real<E> length = std::sqrt(std::real(inner(v.data(), v.data(), std::ssize(v))));
    if (length < std::sqrt(std::numeric_limits<Real<E>>::min())) return;
    const Real<E> size = std::abs(v[0]);
    head = size == 0 ? E{-length} : -v[0] / size * length;
    v[0] -= head;
    weight = 1 / (length * (length + size));
  }

  /// To each row from `top` on, as a vector.
  void apply(Matrix<E>& matrix, Index top) const {
    const Index count = std::ssize(v);
    parallel_ranges(matrix.rows - top, 1 + vector_grain / count, {}, [&](Range rows) {
      for (Index i = rows.from; i < rows.to; ++i) {
        E* row = matrix.row(top + i) + first;
        add_multiple(row, -weight * inner(v.data(), row, count), v.data(), count);
      }
    });
  }
};

/// Makes the matrix, whose rows are taken as a tall one's columns, triangular.
template <class E>
std::vector<Reflection<E>> triangulate(Matrix<E>& columns, const Monitor& monitor) {
  std::vector<Reflection<E>> reflections;
  for (Index k = 0; k < columns.rows; ++k) {
    monitor.report(static_cast<double>(k) / static_cast<double>(columns.rows));
    E* column = columns.row(k);
    const Reflection<E>& made =
        reflections.emplace_back(k, Vector<E>(column + k, column + columns.columns));
    made.apply(columns, k + 1);
    std::fill(column + k, column + columns.columns, E{});
    column[k] = made.head;
  }
  return reflections;
}

/// The first `count` columns of the reflections' product, as rows.
template <class E>
Matrix<E> product_of(const std::vector<Reflection<E>>& reflections, Index count, Index length,
                     const Monitor& monitor) {
  Matrix<E> columns{count, length};
  for (Index i = 0; i < count; ++i) columns.row(i)[i] = 1;
  for (auto one = reflections.rbegin(); one != reflections.rend(); ++one) {
    monitor.report(1);
    one->apply(columns, one->first);
  }
  return columns;
}

/// A square matrix is U B V', with B real and upper bidiagonal (Golub and Kahan, 1965).
template <class E>
class Bidiagonal {
 public:
  using R = Real<E>;
  Vector<R> diagonal;
  Matrix<E> vectors;  ///< The columns of V, as rows.

  /// `columns` has the matrix's columns as its rows.
  Bidiagonal(Matrix<E> columns, const Monitor& monitor) {
    const Index n = columns.rows;
    std::vector<Reflection<E>> from_right;
    Vector<E> phases{E{1}};
    for (Index k = 0; k < n; ++k) {
      monitor.report(static_cast<double>(k) / static_cast<double>(n));
      const Reflection<E> left(k, {columns.row(k) + k, columns.row(k) + n});
      left.apply(columns, k + 1);
      diagonal.push_back(std::abs(left.head));
      if (k + 1 == n) break;
      Vector<E> row(n - k - 1);
      for (Index j = k + 1; j < n; ++j) row[j - k - 1] = conjugate(columns.row(j)[k]);
      const Reflection<E>& right = from_right.emplace_back(k + 1, row);
      Vector<E> image(n - k - 1);
      for (Index j = k + 1; j < n; ++j)
        add_multiple(image.data(), right.v[j - k - 1], columns.row(j) + k + 1, n - k - 1);
      for (Index j = k + 1; j < n; ++j)
        add_multiple(columns.row(j) + k + 1, -right.weight * conjugate(right.v[j - k - 1]),
                     image.data(), n - k - 1);
      above_.push_back(std::abs(right.head));
      phases.push_back(phases.back() * phase_of(left.head) * phase_of(right.head));
    }
    vectors = product_of(from_right, n, n, monitor);
    for (Index i = 0; i < n * n; ++i) vectors.values[i] *= phases[i / n];
  }

  /// QR sweeps with Wilkinson's shift, until B is diagonal.
  void diagonalise(const Monitor& monitor) {
    const Index n = std::ssize(diagonal);
    const R tiny = std::numeric_limits<R>::epsilon() / 4 *
                   std::max(greatest_magnitude(diagonal), greatest_magnitude(above_));
    for (Index last = n - 1, sweeps = 0; last > 0; ++sweeps) {
      if (sweeps > 100 * n) throw StageFailure("the singular value decomposition did not converge");
      monitor.report(1 - static_cast<double>(last) / static_cast<double>(n));
      Index first = last;
      while (first > 0 && std::abs(above_[first - 1]) > tiny) --first;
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
  struct Rotation {
    R length;
    R cosine;
    R sine;

    Rotation(R a, R b)
        : length(std::hypot(a, b)), cosine(length == 0 ? 1 : a / length), sine(ratio(b, length)) {}

    template <class V>
    void apply(V& a, V& b) const {
      const V first = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = first;
    }
  };

  /// A row whose diagonal entry is 0 is rotated into the later ones.
  void clear_row(Index row, Index last) {
    R stray = std::exchange(above_[row], 0);
    for (Index k = row + 1; k <= last; ++k) {
      const Rotation turn(diagonal[k], stray);
      diagonal[k] = turn.length;
      stray = 0;
      if (k < last) turn.apply(above_[k], stray);
    }
  }

  void sweep(Index first, Index last) {
    const R a = squared(diagonal[last - 1]) + (last - 1 > first ? squared(above_[last - 2]) : 0);
    const R b = diagonal[last - 1] * above_[last - 1];
    const R c = squared(diagonal[last]) + squared(above_[last - 1]);
    const R half = (a - c) / 2;
    const R shift = c - b * ratio(b, half + std::copysign(std::hypot(half, b), half));
    R lead = squared(diagonal[first]) - shift;
    R bulge = diagonal[first] * above_[first];
    for (Index k = first; k < last; ++k) {
      const Rotation right(lead, bulge);
      if (k > first) above_[k - 1] = right.length;
      right.apply(diagonal[k], above_[k]);
      right.apply(bulge = 0, diagonal[k + 1]);
      E* own = vectors.row(k);
      E* next = vectors.row(k + 1);
      for (Index i = 0; i < vectors.columns; ++i) right.apply(own[i], next[i]);
      const Rotation left(diagonal[k], bulge);
      diagonal[k] = left.length;
      left.apply(above_[k], diagonal[k + 1]);
      lead = above_[k];
      if (k + 1 < last) left.apply(bulge = 0, above_[k + 1]);
    }
  }

  Vector<R> above_;
};

/// The singular values of a matrix that is not wide, and its V'.
template <class E>
std::pair<Vector<Real<E>>, Matrix<E>> decompose(const Matrix<E>& tall, const Monitor& monitor) {
  const Index n = tall.columns;
  Matrix<E> columns = tall.adjoint();
  if (!std::isfinite(squared_norm(columns.values))) linalg::refuse_not_finite();
  // A power of two keeps squares in range, and costs no digits.
  const Real<E> greatest = greatest_magnitude(columns.values);
  const Real<E> scale = greatest > 0 ? std::ldexp(Real<E>{1}, std::ilogb(greatest)) : 1;
  for (E& value : columns.values) value = conjugate(value) / scale;
  if (tall.rows > n) {
    triangulate(columns, monitor.part(0, 3));
    columns = {n, n, tabulate(n * n, [&](Index i) { return columns.row(i / n)[i % n]; })};
  }
  Bidiagonal<E> form(std::move(columns), monitor.part(1, 3));
  form.diagonalise(monitor.part(2, 3));
  Shape order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index k) { return std::pair(-std::abs(form.diagonal[k]), k); });
  return {tabulate(n, [&](Index k) { return scale * std::abs(form.diagonal[order[k]]); }),
          {n, n, tabulate(n * n, [&](Index i) {
             return conjugate(form.vectors.row(order[i / n])[i % n]);
           })}};
}

}  // namespace

template <class E>
Matrix<E> Matrix<E>::adjoint() const {
  Matrix result{columns, rows};
  parallel_ranges(rows, 32, {}, [&](Range run) {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = run.from; i < run.to; ++i) result.row(j)[i] = conjugate(row(i)[j]);
    }
  });
  return result;
}

template <class E>
Matrix<E> Matrix<E>::times(const Matrix& right, const Monitor& monitor) const {
  Matrix result{rows, right.columns};
  parallel_ranges(rows, 16, monitor, [&](Range run) {
    for (Index k = 0; k < columns; ++k) {
      for (Index i = run.from; i < run.to; ++i)
        add_multiple(result.row(i), row(i)[k], right.row(k), right.columns);
    }
  });
  return result;
}

template <class E>
Matrix<E> Matrix<E>::orthonormal(const Monitor& monitor) const {
  Matrix conjugates = adjoint();
  return product_of(triangulate(conjugates, monitor), columns, rows, monitor).adjoint();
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
  for (Index i = 0; i < std::ssize(right.values); ++i) {
    const Real<E> value = values_[i / right.columns];
    right.values[i] *=
        value > amount ? 1 - std::pow(amount / value, static_cast<Real<E>>(exponent)) : 0;
  }
  const Matrix<E> result = left.times(right, monitor_);
  return wide_ ? result.adjoint() : result;
}

template <class E>
std::pair<Matrix<E>, Matrix<E>> Svd<E>::factors(Index rank) const {
  const Matrix<E> right = leading(rank);
  // Dividing by the values would fail for those that are only rounding.
  const Matrix<E> image = tall_.times(right.adjoint(), monitor_);
  Matrix<E> left = image.orthonormal(monitor_);
  Vector<E> lengths(rank);
  for (Index i = 0; i < std::ssize(left.values); ++i)
    lengths[i % rank] += conjugate(left.values[i]) * image.values[i];
  for (Index i = 0; i < std::ssize(left.values); ++i) left.values[i] *= phase_of(lengths[i % rank]);
  return wide_ ? std::pair(right.adjoint(), left.adjoint()) : std::pair(left, right);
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
