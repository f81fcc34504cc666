#pragma once

#include "core/stages/linalg/stages.hpp"
#include "gpu/stages/linalg/kernels.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

/// A x = b, as a task gives them.
struct System {
  explicit System(Task& task) {
    const auto [rows, columns] = linalg::system_of(task.specs());
    const DType type = is_integer(task.spec().dtype) ? DType::float64 : task.spec().dtype;
    matrix = {rows, columns, task.input_as("input", type), type,
              is_complex(task.call().outputs[0].dtype) ? 2 : 1};
    rhs = task.parts<double>("rhs", matrix.parts == 2);
    if (!task.has("indices")) return;
    matrix.stored = task.spec().extent(1);
    matrix.indices = task.input<std::int32_t>("indices");
    matrix.row_starts = task.input<std::int64_t>("row_starts");
    matrix.column_starts = task.input<std::int64_t>("column_starts");
  }

  void apply(const double* x, double* y) const { matrix.apply(x, y, 0, matrix.rows); }
  void adjoint(const double* y, double* x) const { matrix.adjoint(y, x, 0, matrix.rows); }

  /// ||A x - b||^2 and ||b||^2
  [[nodiscard]] DeviceBuffer<Totals> misfit(const double* x) const {
    const DeviceBuffer<double> image(matrix.rows * matrix.parts);
    apply(x, image.data());
    return Vectors<double>::distance(image.data(), rhs, matrix.rows * matrix.parts);
  }

  SystemMatrix matrix{};
  const double* rhs = nullptr;
};

}  // namespace lockstep::gpu
