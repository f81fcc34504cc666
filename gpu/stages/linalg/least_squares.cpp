#include <cmath>

#include "core/stages/linalg/definitions.hpp"
#include "gpu/solvers/cgls.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/linalg/dense_kernels.hpp"
#include "gpu/stages/linalg/system.hpp"

namespace lockstep::gpu {
namespace {

/// The damped problem with its columns scaled. Its vectors are matrices with a row for each
/// right-hand side.
class ScaledSystem {
 public:
  ScaledSystem(Task& task, bool starting)
      : task_(task),
        problem_(task.specs(), task.parameters()),
        system_(task),
        parts_(system_.matrix.parts),
        columns_(problem_.matrix.columns),
        host_factors_(starting ? problem_.factors(norms())
                               : fetch(task.input<double>("factors"), columns_ + problem_.sides)),
        factors_(host_factors_),
        scaled_(operators::block_diagonal(
            operators::compose<double>({operators::damped(system_.a, problem_.damping),
                                        operators::diagonal(factors_.data(), columns_, parts_)}),
            problem_.sides)) {}

  void start() const {
    if (problem_.direct) {
      task_.clear_outputs();
      transposed(solve_directly()).write_to(task_.output_memory(), task_.call().outputs[0].dtype);
    } else {
      Cgls<double>::start(task_, scaled_, scaled_rhs().data(), true);
    }
    task_.set("factors", host_factors_);
  }

  void step() const {
    if (!problem_.direct) return Cgls<double>::step(task_, scaled_, 0);
    for (const char* port : {"solution", "remainder", "gradient", "direction"})
      task_.pass_on(port, port);
    const double* y = task_.parts<double>("solution");
    task_.set("residual",
              {std::isfinite(Vectors<double>::squared_norm(y, scaled_.domain)) ? 0 : NAN});
  }

  void finish() const {
    Numbers undone(host_factors_.begin() + columns_, host_factors_.end());
    for (double& factor : undone) factor = 1 / factor;
    const DenseMatrix y =
        copy_of(task_.parts<double>("solution"), problem_.sides, columns_).rows_times(undone);
    transposed(y)
        .rows_times(host_factors_)
        .write_to(task_.output_memory(), task_.call().outputs[0].dtype);
    const DenseMatrix fitted{problem_.sides, problem_.rows, parts_};
    scaled_.forward(y.data(), fitted.data());
    task_.set("misfit",
              {std::sqrt(Vectors<double>::distance(transposed(fitted).data(), system_.rhs,
                                                   problem_.matrix.rows * problem_.sides * parts_)
                             .front()
                             .first)});
  }

 private:
  static DenseMatrix transposed(const DenseMatrix& matrix) {
    DenseMatrix result = matrix.adjoint();
    if (result.parts == 2) negate_imaginary(result.data(), result.size());
    return result;
  }

  [[nodiscard]] DenseMatrix copy_of(const double* values, Index rows, Index columns) const {
    DenseMatrix copy{rows, columns, parts_};
    copy_on_device(copy.data(), values, copy.length() * Index{sizeof(double)});
    return copy;
  }

  [[nodiscard]] Numbers norms() const {
    const DeviceBuffer<double> found(columns_ + problem_.sides);
    system_.matrix.column_norms(found.data());
    DeviceMatrix{problem_.matrix.rows, problem_.sides, system_.rhs,
                 parts_ == 2 ? DType::complex128 : DType::float64, parts_}
        .column_norms(found.data() + columns_);
    return fetch(found.data(), columns_ + problem_.sides);
  }

  /// The values with rows of zeros below for the damping; all zeros if `values` is null.
  [[nodiscard]] DenseMatrix padded(const void* values, DType type, Index columns) const {
    DenseMatrix whole{problem_.rows, columns, parts_};
    clear(whole.data(), whole.length() * Index{sizeof(double)});
    if (values)
      DenseMatrix{problem_.matrix.rows, columns, parts_, whole.memory}.fill_from(values, type);
    return whole;
  }

  [[nodiscard]] DenseMatrix scaled_rhs() const {
    return transposed(padded(system_.rhs, parts_ == 2 ? DType::complex128 : DType::float64,
                             problem_.sides))
        .rows_times({host_factors_.begin() + columns_, host_factors_.end()});
  }

  [[nodiscard]] DenseMatrix solve_directly() const {
    const DeviceMatrix& given = system_.matrix;
    const DenseMatrix damped =
        padded(given.indices ? nullptr : given.entries, given.type, columns_);
    if (given.indices) given.add_to_dense(damped.data());
    if (problem_.damping > 0)
      fill_diagonal(damped.data() + problem_.matrix.size() * parts_, columns_, parts_,
                    problem_.damping);
    const Svd svd(task_, damped.adjoint().rows_times(host_factors_).adjoint(), Svd::By::qr);
    const auto [left, right] = svd.factors(problem_.rank_of(svd.values()));
    Numbers inverses = svd.values();
    for (double& value : inverses) value = quotient(1.0, value);
    return product(
        task_, right,
        product(task_, left, transposed(scaled_rhs()), Adjoint::left).rows_times(inverses),
        Adjoint::left);
  }

  Task& task_;
  linalg::LeastSquares problem_;
  LinearSystem system_;
  int parts_;
  Index columns_;
  Numbers host_factors_;
  DeviceBuffer<double> factors_;
  LinearOperator<double> scaled_;
};

}  // namespace

void least_squares_start(Task& task) { ScaledSystem(task, true).start(); }
void least_squares_step(Task& task) { ScaledSystem(task, false).step(); }
void least_squares_finish(Task& task) { ScaledSystem(task, false).finish(); }

}  // namespace lockstep::gpu
