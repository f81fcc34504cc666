#pragma once

#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// A dense or sparse matrix, read in place in its stored type. E is at least double.
template <class E>
class SystemMatrix {
 public:
  /// `parts` has the entries as "input", and for a sparse matrix linalg::sparse_ports too.
  SystemMatrix(const Arrays& parts, const Monitor& monitor)
      : shape(linalg::system_of(specs_of(parts))),
        parts_(parts),
        entries_(parts.at("input")),
        monitor_(monitor) {
    if (is_integer(entries_.spec().dtype)) entries_ = convert(entries_, DType::float64);
    if (!parts.contains("indices")) return;
    indices_ = parts.at("indices").values<std::int32_t>();
    starts_ = parts.at("row_starts").values<std::int64_t>();
    const auto outside = [&](Index column) { return column < 0 || column >= shape.columns; };
    if (starts_.front() != 0 || 2 * starts_.back() != std::ssize(indices_) ||
        !std::ranges::is_sorted(starts_) ||
        std::ranges::any_of(indices_.first(starts_.back()), outside))
      linalg::refuse_sparse_parts();
  }

  /// Calls `visit` with the column and the value of each of a row's entries.
  template <class Visit>
  void each_entry(Index row, Visit visit) const {
    const Index first = starts_.empty() ? row * shape.columns : starts_[row];
    const Index end = starts_.empty() ? first + shape.columns : starts_[row + 1];
    const bool complex = is_complex(entries_.spec().dtype);
    with_real_type(entries_.spec().dtype, [&]<class S>(S) {
      const S* parts = entries_.values<S>().data();
      for (Index i = first; i < end; ++i) {
        E value = parts[complex ? 2 * i : i];
        if constexpr (is_complex_type<E>) value.imag(complex ? parts[2 * i + 1] : 0);
        visit(starts_.empty() ? i - first : indices_[i], value);
      }
    });
  }

  /// The products with the matrix of only those rows.
  [[nodiscard]] Vector<E> forward(const Vector<E>& x, Range rows) const;
  [[nodiscard]] Vector<E> adjoint(const Vector<E>& y, Range rows) const;

  linalg::MatrixShape shape;

 private:
  /// Calls `use` with Eigen's views of blocks that cover those rows, and each block's first row.
  template <class Use>
  void with_rows(Range rows, Use use) const;

  [[nodiscard]] Index grain() const { return 1 + 4 * vector_grain * shape.rows / entries_.size(); }

  Arrays parts_;  ///< They keep the spans below valid.
  Array entries_;
  std::span<const std::int32_t> indices_;
  std::span<const std::int64_t> starts_;
  Monitor monitor_;
};

namespace operators {

template <class E>
LinearOperator<E> matrix(const SystemMatrix<E>& entries) {
  const auto held = shared(entries);
  const Range rows{0, entries.shape.rows};
  return {entries.shape.columns, rows.to,
          [=](const Operand<E>& x) { return held->forward(x.values(), rows); },
          [=](const Operand<E>& y) { return held->adjoint(y.values(), rows); }};
}

}  // namespace operators

}  // namespace lockstep::cpu
