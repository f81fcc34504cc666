#include "core/stages/linalg/stages.hpp"
#include "cpu_reference/stages/linalg/dense.hpp"
#include "cpu_reference/stages/linalg/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class E>
class LowRank {
 public:
  using R = Real<E>;

  explicit LowRank(HostTask& task)
      : task_(task),
        parameters_(task.parameters()),
        shape_(linalg::matrix_of(task.input().spec(), parameters_)),
        input_(load<E>(task, "input")) {}

  void run() {
    const std::string& kind = task_.call.kind;
    if (kind == "svt") return threshold();
    if (kind == "robust_pca.start") return start_pursuit();
    if (kind == "robust_pca.step") return step_pursuit();
    if (kind == "complete_matrix.start") return start_completion();
    if (kind == "complete_matrix.step") return step_completion();
    if (kind == "complete_matrix.finish") return finish_completion();
    factorise(kind == "randomized_svd");
  }

 private:
  [[nodiscard]] Svd<E> exact(Vector<E> values) const {
    return {{shape_.rows, shape_.columns, std::move(values)}, task_.monitor};
  }

  [[nodiscard]] Svd<E> sketched(Vector<E> values, Index directions, Index passes) const {
    const linalg::MatrixShape start{shape_.shorter(), std::min(directions, shape_.shorter())};
    const std::vector<double> draws = linalg::random_matrix(start, parameters_);
    return {{shape_.rows, shape_.columns, std::move(values)},
            {start.rows, start.columns, {draws.begin(), draws.end()}},
            passes,
            task_.monitor};
  }

  void factorise(bool randomized) {
    const Index rank = task_.output("values").size();
    const Svd<E> svd = randomized ? sketched(input_, rank + parameters_.integer("extra"),
                                             parameters_.integer("passes"))
                                  : exact(input_);
    store(task_, "values", Vector<R>(svd.values().begin(), svd.values().begin() + rank));
    auto [left, right] = svd.factors(rank);
    store(task_, "left", left.values);
    store(task_, "right", right.values);
    for (Index i = 0; i < std::ssize(right.values); ++i)
      right.values[i] *= svd.values()[i / right.columns];
    store(task_, "output", left.times(right, task_.monitor).values);
  }

  void threshold() {
    const Svd<E> svd = exact(input_);
    const R unit = parameters_.choice("scale") == "relative" ? svd.values()[0] : 1;
    store(task_, "output",
          svd.shrunk(parameters_.real("threshold") * unit, shape_.shorter()).values);
    store(task_, "values", svd.values());
  }

  void start_pursuit() {
    const Svd<E> svd = exact(input_);
    const R scale = svd.values()[0];
    const auto [left, right] = svd.factors(1);
    const R peak =
        scale > 0 ? greatest_magnitude((shape_.rows < shape_.columns ? right : left).values) : 0;
    const R weight = linalg::pursuit_weight(shape_, static_cast<double>(peak), parameters_);
    store_number(task_, "penalty", weight);
    const Vector<E> zeros(input_.size());
    const R factor = ratio<R>(linalg::pursuit_threshold(1) * scale,
                              std::max(scale, greatest_magnitude(input_) / weight));
    store(task_, "low_rank", zeros);
    store(task_, "sparse", zeros);
    store(task_, "multiplier", add(zeros, factor, input_));
    store_number(task_, "scale", scale);
  }

  void step_pursuit() {
    const Index k = parameters_.integer("iteration");
    const R amount = R{linalg::pursuit_threshold(k)} * number(task_, "scale");
    const Vector<E> target = add(input_, 1, load<E>(task_, "multiplier"));
    Vector<E> sparse = add(target, -1, load<E>(task_, "low_rank"));
    for (const R level = number(task_, "penalty") * amount; E & value : sparse)
      value = shrink(value, level);
    const Vector<E> low_rank =
        exact(add(target, -1, sparse)).shrunk(amount, shape_.shorter()).values;
    const Vector<E> both = add(low_rank, 1, sparse);
    const R factor = R{linalg::pursuit_threshold(k + 1)} / linalg::pursuit_threshold(k);
    store(task_, "low_rank", low_rank);
    store(task_, "sparse", sparse);
    store(task_, "multiplier", add(Vector<E>(both.size()), factor, add(target, -1, both)));
    store_number(task_, "residual", relative_distance(input_, both));
  }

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

  /// Of the known entries; zeros unless the method has them.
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

  void start_completion() {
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
    store_number(task_, "scale",
                 sketched(filled(zeros), rank + linalg::completion_extra, 1).values()[0]);
    store_number(task_, "known", known);
    std::vector<bool> seen(shape_.rows + shape_.columns);
    for (Index i = 0; i < shape_.size(); ++i) {
      if (is_known(input_[i]))
        seen[i / shape_.columns] = seen[shape_.rows + i % shape_.columns] = true;
    }
    task_.counts["blank"] = std::ranges::count(seen, false);
  }

  void step_completion() {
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
    const Svd<E> svd = sketched(shifted(guess, -1, means), rank + linalg::completion_extra, 1);
    const R noise = rank < shape_.shorter() ? svd.values()[rank] : 0;
    const Vector<E> estimate = shifted(
        svd.shrunk(std::max(noise, R{part} * number(task_, "scale")), rank, centres() ? 2 : 1)
            .values,
        1, means);
    store(task_, "estimate", estimate);
    store(task_, "previous", before);
    store_number(task_, "residual", relative_distance(estimate, before));
  }

  void finish_completion() {
    const Numbers factors = load<double>(task_, "factors");
    const Vector<E> estimate =
        in_units(shifted(load<E>(task_, "estimate"), 1, column_means(in_units(input_, factors, 1))),
                 factors, -1);
    store(task_, "output", filled(estimate));
    store(task_, "low_rank", estimate);
  }

  HostTask& task_;
  const Parameters& parameters_;
  linalg::MatrixShape shape_;
  Vector<E> input_;
};

void on_a_matrix(HostTask& task) {
  with_wide_element(task, is_complex(task.input().spec().dtype),
                    [&]<class E>(E) { LowRank<E>(task).run(); });
}

void finish_pursuit(HostTask& task) {
  pass_on(task, "low_rank", "output");
  pass_on(task, "sparse", "sparse");
}

}  // namespace

std::vector<Implementation> low_rank_stages() {
  return {{"svd", on_a_matrix},
          {"randomized_svd", on_a_matrix},
          {"svt", on_a_matrix},
          {"robust_pca.start", on_a_matrix},
          {"robust_pca.step", on_a_matrix},
          {"robust_pca.finish", finish_pursuit},
          {"complete_matrix.start", on_a_matrix},
          {"complete_matrix.step", on_a_matrix},
          {"complete_matrix.finish", on_a_matrix}};
}

}  // namespace lockstep::cpu
