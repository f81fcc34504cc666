#include <algorithm>

#include "core/stages/linalg/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/ratios.hpp"
#include "gpu/stages/linalg/system.hpp"

namespace lockstep::gpu {

void mlem_start(Task& task) {
  const LinearSystem system(task);
  const Index rows = system.matrix.rows;
  const Index columns = system.matrix.columns;
  with_real_type(system.matrix.type, [&]<class T>(T) {
    if (finite_extremes(static_cast<const T*>(system.matrix.entries), task.spec().size()).least <
            0 ||
        finite_extremes(system.rhs, rows).least < 0)
      linalg::refuse_negative();
  });
  const DeviceBuffer<double> ones(std::max(rows, columns));
  fill(ones.data(), std::max(rows, columns), 1.0);
  double* sensitivity = task.result<double>("sensitivity");
  system.a.adjoint(ones.data(), sensitivity);
  const auto total = [&](const double* values, Index count) {
    return Vectors<double>::products(values, ones.data(), count).front().first;
  };
  fill(task.result<double>("solution"), columns,
       quotient(total(system.rhs, rows), total(sensitivity, columns)));
}

void mlem_step(Task& task) {
  const DeviceMatrix matrix = device_matrix_of(task);
  const auto as_given = [&](const char* port) {
    return real_array_of(task, port, task.spec(port).dtype);
  };
  const double* from = task.input<double>("solution");
  const DeviceBuffer<double> expected(matrix.rows);
  const DeviceBuffer<double> ratios(matrix.rows);
  const DeviceBuffer<double> corrections(matrix.columns);
  matrix.apply(from, expected.data(), 0, matrix.rows);
  task.set_residual(divide_by_expected(as_given("rhs"), expected.data(), ratios.data()));
  matrix.adjoint(ratios.data(), corrections.data(), 0, matrix.rows);
  apply_corrections(from, corrections.data(), as_given("sensitivity"), task.output_memory(),
                    task.call().outputs[0].dtype);
}

void mlem_finish(Task& task) { finish_system(task); }

}  // namespace lockstep::gpu
