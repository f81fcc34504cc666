#pragma once

#include <algorithm>

#include "core/stages/linalg/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// A dense or sparse matrix, read where it lies.
template <class E>
class SystemMatrix {
 public:
  explicit SystemMatrix(const HostTask& task)
      : shape(linalg::system_of(specs_of(task.inputs))),
        entries_(is_integer(task.input().spec().dtype) ? convert(task.input(), DType::float64)
                                                       : task.input()),
        monitor_(task.monitor) {
    if (!task.inputs.contains("indices")) return;
    indices_ = task.inputs.at("indices").values<std::int32_t>();
    starts_ = task.inputs.at("row_starts").values<std::int64_t>();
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

  [[nodiscard]] Vector<E> apply(const Vector<E>& x, Range rows) const {
    Vector<E> y(rows.size());
    parallel_ranges(rows.size(), grain(), monitor_, [&](Range run) {
      for (Index i = run.from; i < run.to; ++i) {
        E sum{};
        each_entry(rows.from + i, [&](Index column, E value) { sum += value * x[column]; });
        y[i] = sum;
      }
    });
    return y;
  }

  /// A fixed number of parts is summed apart, whatever the number of threads.
  [[nodiscard]] Vector<E> adjoint(const Vector<E>& y, Range rows) const {
    const Index part = std::max(grain(), rows.size() / 16 + 1);
    std::vector<Vector<E>> sums((rows.size() + part - 1) / part, Vector<E>(shape.columns));
    parallel_ranges(rows.size(), part, monitor_, [&](Range run) {
      E* sum = sums[run.from / part].data();
      for (Index i = run.from; i < run.to; ++i)
        each_entry(rows.from + i, [sum, factor = y[i]](Index column, E value) {
          sum[column] += conjugate(value) * factor;
        });
    });
    for (std::size_t i = 1; i < sums.size(); ++i) sums[0] = add(sums[0], 1, sums[i]);
    return sums[0];
  }

  [[nodiscard]] Vector<E> apply(const Vector<E>& x) const { return apply(x, {0, shape.rows}); }
  [[nodiscard]] Vector<E> adjoint(const Vector<E>& y) const { return adjoint(y, {0, shape.rows}); }

  linalg::MatrixShape shape;

 private:
  [[nodiscard]] Index grain() const { return 1 + 4 * vector_grain * shape.rows / entries_.size(); }

  Array entries_;
  std::span<const std::int32_t> indices_;
  std::span<const std::int64_t> starts_;
  const Monitor& monitor_;
};

}  // namespace lockstep::cpu
