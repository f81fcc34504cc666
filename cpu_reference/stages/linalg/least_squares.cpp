#include "cpu_reference/stages/linalg/cgls.hpp"
#include "cpu_reference/stages/linalg/dense.hpp"
#include "cpu_reference/stages/linalg/stages.hpp"
#include "cpu_reference/stages/linalg/system_matrix.hpp"

namespace lockstep::cpu {
namespace {

/// The scaled problem as one operator, on all the sides' vectors in turn.
template <class E>
class ScaledSystem {
 public:
  using R = Real<E>;

  ScaledSystem(HostTask& task, bool starting)
      : task_(task),
        problem_(specs_of(task.inputs), task.parameters()),
        matrix_(task),
        columns_(problem_.matrix.columns),
        rhs_(load<E>(task, "rhs")),
        factors_(starting ? problem_.factors(norms()) : load<double>(task, "factors")) {}

  [[nodiscard]] Vector<E> apply(const Vector<E>& y) const {
    Vector<E> all;
    for (Index side = 0; side < problem_.sides; ++side) {
      const Vector<E> x =
          tabulate(columns_, [&](Index j) { return y[side * columns_ + j] * R{factors_[j]}; });
      std::ranges::copy(matrix_.apply(x), std::back_inserter(all));
      for (Index j = 0; problem_.damping > 0 && j < columns_; ++j)
        all.push_back(x[j] * R{problem_.damping});
    }
    return all;
  }

  [[nodiscard]] Vector<E> adjoint(const Vector<E>& values) const {
    Vector<E> all;
    for (auto first = values.begin(); first != values.end(); first += problem_.rows) {
      const auto damped = first + problem_.matrix.rows;
      const Vector<E> x = matrix_.adjoint({first, damped});
      for (Index j = 0; j < columns_; ++j)
        all.push_back((problem_.damping > 0 ? x[j] + damped[j] * R{problem_.damping} : x[j]) *
                      R{factors_[j]});
    }
    return all;
  }

  void start() const {
    const Index rows = problem_.rows;
    if (problem_.direct) {
      start_from_zero(task_);
      store(task_, "solution", solve_directly());
    } else {
      start_cgls(
          task_, *this,
          tabulate(problem_.sides * rows, [&](Index i) { return scaled_rhs(i % rows, i / rows); }),
          true);
    }
    store(task_, "factors", factors_);
  }

  void step() const {
    if (!problem_.direct) return step_cgls<E>(task_, *this, 0);
    for (const char* port : {"solution", "remainder", "gradient", "direction"})
      pass_on(task_, port, port);
    store_number(task_, "residual", count_not_finite(task_.inputs.at("solution")) > 0 ? NAN : 0);
  }

  void finish() const {
    const Index sides = problem_.sides;
    const Vector<E> y = load<E>(task_, "solution");
    const Vector<E> fitted = apply(y);
    store(task_, "output", tabulate(std::ssize(y), [&](Index i) {
            return y[i % sides * columns_ + i / sides] *
                   R{factors_[i / sides] / factors_[columns_ + i % sides]};
          }));
    store_number(task_, "misfit", std::sqrt(sum_of(std::ssize(rhs_), [&](Index i) {
                   return squared(fitted[i % sides * problem_.rows + i / sides] /
                                      R{factors_[columns_ + i % sides]} -
                                  rhs_[i]);
                 })));
  }

 private:
  [[nodiscard]] Numbers norms() const {
    Vector<long double> squares(columns_ + problem_.sides);
    for (Index row = 0; row < problem_.matrix.rows; ++row)
      matrix_.each_entry(row, [&](Index column, E value) { squares[column] += squared(value); });
    for (Index i = 0; i < std::ssize(rhs_); ++i)
      squares[columns_ + i % problem_.sides] += squared(rhs_[i]);
    return tabulate(std::ssize(squares),
                    [&](Index i) { return static_cast<double>(std::sqrt(squares[i])); });
  }

  [[nodiscard]] E scaled_rhs(Index row, Index side) const {
    return row < problem_.matrix.rows
               ? rhs_[row * problem_.sides + side] * R{factors_[columns_ + side]}
               : E{};
  }

  [[nodiscard]] Vector<E> solve_directly() const {
    const Index sides = problem_.sides;
    Matrix<E> scaled{problem_.rows, columns_};
    for (Index row = 0; row < problem_.matrix.rows; ++row)
      matrix_.each_entry(row, [&](Index column, E value) {
        scaled.row(row)[column] = value * R{factors_[column]};
      });
    for (Index j = 0; problem_.damping > 0 && j < columns_; ++j)
      scaled.row(problem_.matrix.rows + j)[j] = problem_.damping * factors_[j];
    const Svd<E> svd(std::move(scaled), task_.monitor);
    const auto [left, right] =
        svd.factors(problem_.rank_of({svd.values().begin(), svd.values().end()}));
    const Matrix<E> rhs{problem_.rows, sides, tabulate(problem_.rows * sides, [&](Index i) {
                          return scaled_rhs(i / sides, i % sides);
                        })};
    Matrix<E> along = left.adjoint().times(rhs, task_.monitor);
    for (Index i = 0; i < std::ssize(along.values); ++i)
      along.values[i] *= ratio<R>(1, svd.values()[i / sides]);
    const Matrix<E> y = right.adjoint().times(along, task_.monitor);
    return tabulate(sides * columns_, [&](Index i) { return y.row(i % columns_)[i / columns_]; });
  }

  HostTask& task_;
  linalg::LeastSquares problem_;
  SystemMatrix<E> matrix_;
  Index columns_;
  Vector<E> rhs_;
  Numbers factors_;
};

}  // namespace

void least_squares(HostTask& task) {
  const std::string& kind = task.call.kind;
  with_wide_element(task, is_complex(task.outputs[0].spec().dtype), [&]<class E>(E) {
    const ScaledSystem<E> system(task, kind.ends_with(".start"));
    if (kind.ends_with(".start")) return system.start();
    kind.ends_with(".step") ? system.step() : system.finish();
  });
}

}  // namespace lockstep::cpu
