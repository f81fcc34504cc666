#pragma once

#include "gpu/operators/matrix.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// The matrix alone, which spares converting the right-hand side.
DeviceMatrix device_matrix_of(Task& task);

/// A x = b, as a task gives them.
struct LinearSystem {
  explicit LinearSystem(Task& task);

  DeviceMatrix matrix;
  LinearOperator<double> a;
  const double* rhs;

  /// ||A x - b||^2 and ||b||^2
  [[nodiscard]] DeviceBuffer<Totals> misfit(const double* x) const;
};

/// Writes the state `solution` to the output, and its misfit ||A x - b||.
void finish_system(Task& task);

}  // namespace lockstep::gpu
