#include "core/linalg/stages.hpp"
#include "cpu_reference/linalg/cgls.hpp"
#include "cpu_reference/linalg/stages.hpp"

namespace lockstep::cpu {
namespace {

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

template <class E>
void start_kaczmarz(HostTask& task, const SystemMatrix<E>& matrix) {
  store(task, "solution", Vector<E>(matrix.shape.columns));
  store(task, "norms", tabulate(matrix.shape.rows, [&](Index row) {
          Real<E> squares = 0;
          matrix.each_entry(row, [&](Index /*column*/, E value) { squares += squared(value); });
          return std::sqrt(squares);
        }));
}

template <class E>
void step_kaczmarz(HostTask& task, const SystemMatrix<E>& matrix, const Vector<E>& rhs) {
  const Vector<Real<E>> norms = load<Real<E>>(task, "norms");
  Vector<E> solution = load<E>(task, "solution");
  for (const Range rows : linalg::block_order(matrix.shape.rows, task.parameters())) {
    Vector<E> weighted = matrix.apply(solution, rows);
    Real<E> descent = 0;
    for (Index i = 0; i < rows.size(); ++i) {
      const E remainder = rhs[rows.from + i] - weighted[i];
      const Real<E> weight = ratio<Real<E>>(1, squared(norms[rows.from + i]));
      weighted[i] = remainder * weight;
      descent += squared(remainder) * weight;
    }
    const Vector<E> direction = matrix.adjoint(weighted, rows);
    solution = add(solution,
                   task.parameters().real("relaxation") * ratio(descent, squared_norm(direction)),
                   direction);
  }
  store(task, "solution", solution);
  store_number(task, "residual", relative_distance(rhs, matrix.apply(solution)));
}

template <class R>
void start_mlem(HostTask& task, const SystemMatrix<R>& matrix, const Vector<R>& rhs) {
  bool negative = std::ranges::min(rhs) < 0;
  for (Index row = 0; row < matrix.shape.rows; ++row)
    matrix.each_entry(row, [&](Index /*column*/, R value) { negative = negative || value < 0; });
  if (negative) linalg::refuse_negative();
  const Vector<R> sensitivity = matrix.adjoint(Vector<R>(rhs.size(), 1));
  const auto total = [](const Vector<R>& values) {
    return sum_of(std::ssize(values), [&](Index i) { return values[i]; });
  };
  store(task, "sensitivity", sensitivity);
  store(task, "solution", Vector<R>(sensitivity.size(), ratio(total(rhs), total(sensitivity))));
}

template <class R>
void step_mlem(HostTask& task, const SystemMatrix<R>& matrix, const Vector<R>& rhs) {
  const Vector<R> solution = load<R>(task, "solution");
  const Vector<R> sensitivity = load<R>(task, "sensitivity");
  const Vector<R> expected = matrix.apply(solution);
  const Vector<R> gain = matrix.adjoint(
      tabulate(std::ssize(rhs), [&](Index i) { return ratio(rhs[i], expected[i]); }));
  store(task, "solution", tabulate(std::ssize(gain), [&](Index i) {
          return solution[i] * ratio(gain[i], sensitivity[i]);
        }));
  store_number(task, "residual", relative_distance(rhs, expected));
}

void solve(HostTask& task) {
  const std::string& kind = task.call.kind;
  with_wide_element(task, is_complex(task.outputs[0].spec().dtype), [&]<class E>(E) {
    const SystemMatrix<E> matrix(task);
    const Vector<E> rhs = load<E>(task, "rhs");
    if (kind == "cgls.start") return start_cgls(task, matrix, rhs, true);
    if (kind == "cgls.step")
      return step_cgls<E>(task, matrix, squared<Real<E>>(task.parameters().real("damping")));
    if (kind == "kaczmarz.start") return start_kaczmarz(task, matrix);
    if (kind == "kaczmarz.step") return step_kaczmarz(task, matrix, rhs);
    if constexpr (!is_complex_type<E>) {
      if (kind == "mlem.start") return start_mlem(task, matrix, rhs);
      if (kind == "mlem.step") return step_mlem(task, matrix, rhs);
    }
    pass_on(task, "solution", "output");
    store_number(task, "misfit",
                 std::sqrt(squared_norm(add(rhs, -1, matrix.apply(load<E>(task, "solution"))))));
  });
}

}  // namespace

std::vector<Implementation> system_stages() {
  std::vector<Implementation> all;
  for (const std::string kind : {"cgls", "kaczmarz", "mlem"}) {
    for (const char* phase : {".start", ".step", ".finish"}) all.push_back({kind + phase, solve});
  }
  return all;
}

}  // namespace lockstep::cpu
