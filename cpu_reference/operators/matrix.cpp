#include "cpu_reference/operators/matrix.hpp"

#include <array>
#include <limits>

#include <Eigen/SparseCore>

namespace lockstep::cpu {
namespace {

template <class S>
using DenseRows =
    Eigen::Map<const Eigen::Matrix<S, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

template <class S>
using SparseRows = Eigen::Map<const Eigen::SparseMatrix<S, Eigen::RowMajor, std::int32_t>>;

template <class E>
using VectorView = Eigen::Map<Eigen::VectorX<E>>;

template <class E>
using ConstVectorView = Eigen::Map<const Eigen::VectorX<E>>;

// Entries are widened as they are read. Eigen's dense products would first copy the widened matrix,
// so these go by rows.
template <class S, class E>
void multiply_rows(const DenseRows<S>& a, ConstVectorView<E> x, VectorView<E> y) {
  for (Index i = 0; i < a.rows(); ++i)
    y[i] = a.row(i).transpose().template cast<E>().cwiseProduct(x).sum();
}

template <class S, class E>
void add_adjoint_product(const DenseRows<S>& a, ConstVectorView<E> y, VectorView<E> x) {
  for (Index i = 0; i < a.rows(); ++i) x += a.row(i).adjoint().template cast<E>() * y[i];
}

template <class S, class E>
void multiply_rows(const SparseRows<S>& a, ConstVectorView<E> x, VectorView<E> y) {
  y.noalias() += a.template cast<E>() * x;
}

template <class S, class E>
void add_adjoint_product(const SparseRows<S>& a, ConstVectorView<E> y, VectorView<E> x) {
  x.noalias() += a.template cast<E>().adjoint() * y;
}

}  // namespace

template <class E>
template <class Use>
void SystemMatrix<E>::with_rows(Range rows, Use use) const {
  const auto view = [&]<class S>(const S* entries) {
    if (starts_.empty())
      return use(DenseRows<S>(entries + rows.from * shape.columns, rows.size(), shape.columns),
                 rows.from);
    // Eigen wants the rows' starts in the type of the columns' indices, so it gets a few at a time.
    constexpr Index most_rows = 2048;
    for (Index top = rows.from; top < rows.to;) {
      const Index first = starts_[top];
      Index count = std::min(most_rows, rows.to - top);
      while (count > 1 && starts_[top + count] - first > std::numeric_limits<std::int32_t>::max())
        count /= 2;
      std::array<std::int32_t, most_rows + 1> starts;
      for (Index i = 0; i <= count; ++i)
        starts[i] = static_cast<std::int32_t>(starts_[top + i] - first);
      use(SparseRows<S>(count, shape.columns, starts[count], starts.data(), indices_.data() + first,
                        entries + first),
          top);
      top += count;
    }
  };
  with_real_type(entries_.spec().dtype, [&]<class S>(S) {
    const S* parts = entries_.values<S>().data();
    if constexpr (is_complex_type<E>) {
      if (is_complex(entries_.spec().dtype))
        return view(reinterpret_cast<const std::complex<S>*>(parts));
    }
    view(parts);
  });
}

template <class E>
Vector<E> SystemMatrix<E>::forward(const Vector<E>& x, Range rows) const {
  Vector<E> y(rows.size());
  parallel_ranges(rows.size(), grain(), monitor_, [&](Range run) {
    with_rows({rows.from + run.from, rows.from + run.to}, [&](const auto& block, Index top) {
      multiply_rows(block, ConstVectorView<E>(x.data(), shape.columns),
                    VectorView<E>(&y[top - rows.from], block.rows()));
    });
  });
  return y;
}

/// A fixed number of parts is summed apart, whatever the number of threads.
template <class E>
Vector<E> SystemMatrix<E>::adjoint(const Vector<E>& y, Range rows) const {
  const Index part = std::max(grain(), rows.size() / 16 + 1);
  std::vector<Vector<E>> sums((rows.size() + part - 1) / part, Vector<E>(shape.columns));
  parallel_ranges(rows.size(), part, monitor_, [&](Range run) {
    with_rows({rows.from + run.from, rows.from + run.to}, [&](const auto& block, Index top) {
      add_adjoint_product(block, ConstVectorView<E>(&y[top - rows.from], block.rows()),
                          VectorView<E>(sums[run.from / part].data(), shape.columns));
    });
  });
  for (std::size_t i = 1; i < sums.size(); ++i) sums[0] = add(sums[0], 1, sums[i]);
  return std::move(sums[0]);
}

template class SystemMatrix<double>;
template class SystemMatrix<long double>;
template class SystemMatrix<std::complex<double>>;
template class SystemMatrix<std::complex<long double>>;

}  // namespace lockstep::cpu
