#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/low_rank.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Fills the unknown entries from an estimate, and shrinks the singular values of the result for
/// the next estimate. It works on rows and columns scaled to like sizes.
template <class E>
class Completion {
 public:
  using R = Real<E>;

  Completion(HostTask& task, Vector<E> input)
      : task_(task),
        parameters_(task.parameters()),
        shape_(matrix_shape(task)),
        input_(std::move(input)) {}

  void start() {
    if (linalg::may_be_long_form(task_.input().spec(), parameters_))
      linalg::refuse_long_form(load<double>(task_, "input"), shape_.columns);
    const Numbers factors = linalg::unit_factors(
        line_sizes(), [&] { return load<double>(task_, "input"); }, task_.input().spec(),
        parameters_);
    store(task_, "factors", factors);
    input_ = centred(in_units(std::move(input_), factors, 1));
    const Vector<E> zeros(input_.size());
    const Index known = std::ranges::count_if(input_, is_known);
    const Index rank = linalg::completion_rank(shape_, known, parameters_);
    store(task_, "estimate", zeros);
    store(task_, "previous", zeros);
    store_number(
        task_, "scale",
        sketched_svd(task_, filled(zeros), rank + linalg::completion_extra, 1).values()[0]);
    store_number(task_, "known", known);
    std::vector<bool> seen(shape_.rows + shape_.columns);
    for (Index i = 0; i < shape_.size(); ++i) {
      if (is_known(input_[i]))
        seen[i / shape_.columns] = seen[shape_.rows + i % shape_.columns] = true;
    }
    task_.counts["blank"] = std::ranges::count(seen, false);
  }

  void step() {
    input_ = centred(in_units(std::move(input_), load<double>(task_, "factors"), 1));
    const Index rank =
        linalg::completion_rank(shape_, static_cast<Index>(number(task_, "known")), parameters_);
    const double part =
        std::max(std::pow(linalg::completion_decay, parameters_.integer("iteration")),
                 parameters_.real("weight"));
    const Vector<E> before = load<E>(task_, "estimate");
    const Vector<E> guess =
        filled(extrapolate(before, linalg::completion_momentum, load<E>(task_, "previous")));
    const Vector<E> means = column_means(guess);
    const Svd<E> svd =
        sketched_svd(task_, shifted(guess, -1, means), rank + linalg::completion_extra, 1);
    const R noise = rank < shape_.shorter() ? svd.values()[rank] : 0;
    const Vector<E> estimate = shifted(
        svd.shrunk(std::max(noise, R{part} * number(task_, "scale")), rank, centres() ? 2 : 1)
            .values,
        1, means);
    store(task_, "estimate", estimate);
    store(task_, "previous", before);
    store_number(task_, "residual", relative_distance(estimate, before));
  }

  void finish() {
    const Numbers factors = load<double>(task_, "factors");
    const Vector<E> estimate =
        in_units(shifted(load<E>(task_, "estimate"), 1, column_means(in_units(input_, factors, 1))),
                 factors, -1);
    store(task_, "output", filled(estimate));
    store(task_, "low_rank", estimate);
  }

 private:
  static bool is_known(E value) {
    return !std::isnan(std::real(value)) && !std::isnan(std::imag(value));
  }

  [[nodiscard]] Vector<E> filled(const Vector<E>& guess) const {
    return tabulate(shape_.size(),
                    [&](Index i) { return is_known(input_[i]) ? input_[i] : guess[i]; });
  }

  [[nodiscard]] Vector<E> in_units(Vector<E> values, const Numbers& factors, int power) const {
    each(shape_.size(), [&](Index i) {
      const R factor = factors[i / shape_.columns] * factors[shape_.rows + i % shape_.columns];
      values[i] *= power > 0 ? factor : 1 / factor;
    });
    return values;
  }

  [[nodiscard]] bool centres() const { return parameters_.choice("method") == "pca"; }

  /// The means of each column's known entries; zeros unless the method centres the columns.
  [[nodiscard]] Vector<E> column_means(const Vector<E>& values) const {
    Vector<E> sums(shape_.columns);
    Vector<R> counts(shape_.columns);
    for (Index i = 0, end = centres() ? shape_.size() : 0; i < end; ++i) {
      if (!is_known(values[i])) continue;
      sums[i % shape_.columns] += values[i];
      ++counts[i % shape_.columns];
    }
    return tabulate(shape_.columns, [&](Index j) { return sums[j] * ratio<R>(1, counts[j]); });
  }

  [[nodiscard]] Vector<E> shifted(Vector<E> values, R sign, const Vector<E>& means) const {
    each(shape_.size(), [&](Index i) { values[i] += sign * means[i % shape_.columns]; });
    return values;
  }

  [[nodiscard]] Vector<E> centred(const Vector<E>& values) const {
    return shifted(values, -1, column_means(values));
  }

  /// Each row's geometric mean, which one large column does not sway, and then each column's root
  /// mean square about its mean.
  [[nodiscard]] Numbers line_sizes() const {
    const Vector<E> departures = centred(input_);
    Numbers sums(shape_.rows + shape_.columns);
    Numbers counts(sums.size());
    for (Index i = 0; i < shape_.size(); ++i) {
      if (!is_known(input_[i])) continue;
      sums[shape_.rows + i % shape_.columns] += static_cast<double>(squared(departures[i]));
      ++counts[shape_.rows + i % shape_.columns];
      if (input_[i] == E{}) continue;
      sums[i / shape_.columns] += std::log(static_cast<double>(std::abs(input_[i])));
      ++counts[i / shape_.columns];
    }
    return tabulate(std::ssize(sums), [&](Index line) {
      return line < shape_.rows ? std::exp(sums[line] / counts[line])
                                : std::sqrt(ratio(sums[line], counts[line]));
    });
  }

  HostTask& task_;
  const Parameters& parameters_;
  linalg::MatrixShape shape_;
  Vector<E> input_;
};

void start_completion(HostTask& task) {
  with_matrix(task,
              [&]<class E>(Vector<E> input) { Completion<E>(task, std::move(input)).start(); });
}

void step_completion(HostTask& task) {
  with_matrix(task,
              [&]<class E>(Vector<E> input) { Completion<E>(task, std::move(input)).step(); });
}

void finish_completion(HostTask& task) {
  with_matrix(task,
              [&]<class E>(Vector<E> input) { Completion<E>(task, std::move(input)).finish(); });
}

}  // namespace

SolverPhases complete_matrix() { return {start_completion, step_completion, finish_completion}; }

}  // namespace lockstep::cpu
