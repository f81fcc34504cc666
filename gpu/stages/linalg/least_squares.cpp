#include <cmath>

#include "gpu/stages/linalg/cgls.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/linalg/stages.hpp"
#include "gpu/stages/linalg/system.hpp"
#include "gpu/stages/primitives/kernels.hpp"

namespace lockstep::gpu {
namespace {

/// The scaled problem as one operator. Its vectors are matrices with a row for each side.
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
        factors_(host_factors_) {}

  void apply(const double* y, double* out) const {
    const DeviceBuffer<double> x(columns_ * parts_);
    for (Index side = 0; side < problem_.sides; ++side, out += problem_.rows * parts_) {
      scale_rows(y + side * columns_ * parts_, columns_, parts_, factors_.data(), x.data());
      system_.apply(x.data(), out);
      if (problem_.damping > 0)
        Vectors<double>::weigh(out + problem_.matrix.rows * parts_, columns_ * parts_,
                               problem_.damping, x.data(), 0, x.data());
    }
  }

  void adjoint(const double* values, double* y) const {
    for (Index side = 0; side < problem_.sides;
         ++side, values += problem_.rows * parts_, y += columns_ * parts_) {
      system_.adjoint(values, y);
      if (problem_.damping > 0)
        Vectors<double>::weigh(y, columns_ * parts_, 1, y, problem_.damping,
                               values + problem_.matrix.rows * parts_);
      scale_rows(y, columns_, parts_, factors_.data(), y);
    }
  }

  void start() const {
    if (problem_.direct) {
      task_.clear_outputs();
      transposed(solve_directly()).write_to(task_.output_memory(), task_.call().outputs[0].dtype);
    } else {
      start_cgls<double>(task_, *this, scaled_rhs().data(), true);
    }
    task_.set("factors", host_factors_);
  }

  void step() const {
    if (!problem_.direct) return step_cgls<double>(task_, *this, 0);
    for (const char* port : {"solution", "remainder", "gradient", "direction"})
      task_.pass_on(port, port);
    const double* y = task_.parts<double>("solution");
    task_.set(
        "residual",
        {std::isfinite(Vectors<double>::products(y, y, parts_in(task_, "solution")).front().first)
             ? 0
             : NAN});
  }

  void finish() const {
    Numbers undone(host_factors_.begin() + columns_, host_factors_.end());
    for (double& factor : undone) factor = 1 / factor;
    const Matrix y =
        copy_of(task_.parts<double>("solution"), problem_.sides, columns_).rows_times(undone);
    transposed(y)
        .rows_times(host_factors_)
        .write_to(task_.output_memory(), task_.call().outputs[0].dtype);
    const Matrix fitted{problem_.sides, problem_.rows, parts_};
    apply(y.data(), fitted.data());
    task_.set("misfit",
              {std::sqrt(Vectors<double>::distance(transposed(fitted).data(), system_.rhs,
                                                   problem_.matrix.rows * problem_.sides * parts_)
                             .front()
                             .first)});
  }

 private:
  static Matrix transposed(const Matrix& matrix) {
    Matrix result = matrix.adjoint();
    if (result.parts == 2) negate_imaginary(result.data(), result.size());
    return result;
  }

  [[nodiscard]] Matrix copy_of(const double* values, Index rows, Index columns) const {
    Matrix copy{rows, columns, parts_};
    copy_on_device(copy.data(), values, copy.length() * Index{sizeof(double)});
    return copy;
  }

  [[nodiscard]] Numbers norms() const {
    const DeviceBuffer<double> found(columns_ + problem_.sides);
    system_.matrix.column_norms(found.data());
    SystemMatrix{problem_.matrix.rows, problem_.sides, system_.rhs,
                 parts_ == 2 ? DType::complex128 : DType::float64, parts_}
        .column_norms(found.data() + columns_);
    return fetch(found.data(), columns_ + problem_.sides);
  }

  /// With rows of zeros for the damping; all zeros if there are no values.
  [[nodiscard]] Matrix padded(const void* values, DType type, Index columns) const {
    Matrix whole{problem_.rows, columns, parts_};
    clear(whole.data(), whole.length() * Index{sizeof(double)});
    if (values) Matrix{problem_.matrix.rows, columns, parts_, whole.memory}.fill_from(values, type);
    return whole;
  }

  [[nodiscard]] Matrix scaled_rhs() const {
    return transposed(padded(system_.rhs, parts_ == 2 ? DType::complex128 : DType::float64,
                             problem_.sides))
        .rows_times({host_factors_.begin() + columns_, host_factors_.end()});
  }

  [[nodiscard]] Matrix solve_directly() const {
    const SystemMatrix& given = system_.matrix;
    const Matrix damped = padded(given.indices ? nullptr : given.entries, given.type, columns_);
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
  System system_;
  int parts_;
  Index columns_;
  Numbers host_factors_;
  DeviceBuffer<double> factors_;
};

}  // namespace

void least_squares(Task& task) {
  const std::string& kind = task.call().kind;
  const ScaledSystem system(task, kind.ends_with(".start"));
  if (kind.ends_with(".start")) return system.start();
  kind.ends_with(".step") ? system.step() : system.finish();
}

}  // namespace lockstep::gpu
