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
  const LinearSystem system(task);
  const Index rows = system.matrix.rows;
  const double* from = task.input<double>("solution");
  double* solution = task.result<double>("solution");
  const DeviceBuffer<double> expected(rows);
  system.a.forward(from, expected.data());
  task.set_residual(Vectors<double>::distance(expected.data(), system.rhs, rows));
  divide_safely(nullptr, system.rhs, expected.data(), rows, expected.data());
  system.a.adjoint(expected.data(), solution);
  divide_safely(from, solution, task.input<double>("sensitivity"), system.matrix.columns, solution);
}

void mlem_finish(Task& task) { finish_system(task); }

}  // namespace lockstep::gpu
