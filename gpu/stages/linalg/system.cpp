#include "gpu/stages/linalg/system.hpp"

#include <cmath>

#include "core/stages/linalg/definitions.hpp"

namespace lockstep::gpu {

DeviceMatrix device_matrix_of(Task& task) {
  const auto [rows, columns] = linalg::system_of(task.specs());
  const DType type = is_integer(task.spec().dtype) ? DType::float64 : task.spec().dtype;
  DeviceMatrix matrix{rows, columns, task.input_as("input", type), type,
                      is_complex(task.call().outputs[0].dtype) ? 2 : 1};
  if (!task.has("indices")) return matrix;
  matrix.stored = task.spec().extent(1);
  matrix.indices = task.input<std::int32_t>("indices");
  matrix.row_starts = task.input<std::int64_t>("row_starts");
  matrix.column_starts = task.input<std::int64_t>("column_starts");
  return matrix;
}

LinearSystem::LinearSystem(Task& task)
    : matrix(device_matrix_of(task)),
      a(operators::matrix(matrix, {0, matrix.rows})),
      rhs(task.parts<double>("rhs", matrix.parts == 2)) {}

DeviceBuffer<Totals> LinearSystem::misfit(const double* x) const {
  const DeviceBuffer<double> image(a.range);
  a.forward(x, image.data());
  return Vectors<double>::distance(image.data(), rhs, a.range);
}

void finish_system(Task& task) {
  task.pass_on("solution", "output");
  task.set("misfit",
           {std::sqrt(LinearSystem(task).misfit(task.parts<double>("solution")).front().first)});
}

}  // namespace lockstep::gpu
