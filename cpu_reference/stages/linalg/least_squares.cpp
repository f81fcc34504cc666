#include "core/stage/solver.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/operators/blocks.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/operators/matrix.hpp"
#include "cpu_reference/solvers/cgls.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// The problem that linalg::LeastSquares describes. Its vectors hold each right-hand side's in
/// turn.
template <class E>
class ScaledSystem {
 public:
  using R = Real<E>;

  ScaledSystem(HostTask& task, Phase phase)
      : task_(task),
        problem_(specs_of(task.inputs), task.parameters()),
        matrix_(task.inputs, task.monitor),
        columns_(problem_.matrix.columns),
        rhs_(load<E>(task, "rhs")),
        factors_(phase == Phase::start ? problem_.factors(norms())
                                       : load<double>(task, "factors")) {}

  void start() const {
    const Index rows = problem_.rows;
    if (problem_.direct) {
      start_from_zero(task_);
      store(task_, "solution", solve_directly());
    } else {
      start_cgls(
          task_, system(),
          tabulate(problem_.sides * rows, [&](Index i) { return scaled_rhs(i % rows, i / rows); }),
          CglsResidual::lsqr);
    }
    store(task_, "factors", factors_);
  }

  void step() const {
    if (!problem_.direct) return step_cgls(task_, system(), 0);
    for (const char* port : {"solution", "remainder", "gradient", "direction"})
      pass_on(task_, port, port);
    store_number(task_, "residual", count_not_finite(task_.inputs.at("solution")) > 0 ? NAN : 0);
  }

  void finish() const {
    const Index sides = problem_.sides;
    const Vector<E> y = load<E>(task_, "solution");
    const Vector<E> fitted = system().forward(y);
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
  /// [A; damping I] D, for each right-hand side.
  [[nodiscard]] LinearOperator<E> system() const {
    const auto scaling = operators::diagonal<E>({factors_.begin(), factors_.begin() + columns_});
    return operators::block_diagonal(
        operators::damped(operators::matrix(matrix_), problem_.damping) * scaling, problem_.sides);
  }

  /// The norms of A's columns, and then of each right-hand side.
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

  /// Applies the pseudoinverse, from the singular values that are more than rounding.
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

template <Phase Now>
void run_least_squares(HostTask& task) {
  with_wide_element(task, is_complex(task.outputs[0].spec().dtype), [&]<class E>(E) {
    const ScaledSystem<E> system(task, Now);
    if constexpr (Now == Phase::start) system.start();
    if constexpr (Now == Phase::step) system.step();
    if constexpr (Now == Phase::finish) system.finish();
  });
}

}  // namespace

SolverPhases least_squares() {
  return {run_least_squares<Phase::start>, run_least_squares<Phase::step>,
          run_least_squares<Phase::finish>};
}

}  // namespace lockstep::cpu
