#include "core/stages/linalg/stages.hpp"
#include "gpu/stages/linalg/cgls.hpp"
#include "gpu/stages/linalg/kernels.hpp"
#include "gpu/stages/linalg/stages.hpp"
#include "gpu/stages/linalg/system.hpp"

namespace lockstep::gpu {
namespace {

void start_conjugate_gradients(Task& task) {
  const System system(task);
  start_cgls(task, system, system.rhs, true);
}

void step_conjugate_gradients(Task& task) {
  step_cgls<double>(task, System(task), power(task.parameters().real("damping")));
}

void start_kaczmarz(Task& task) {
  task.clear_outputs();
  System(task).matrix.row_norms(task.result<double>("norms"));
}

void step_kaczmarz(Task& task) {
  const System system(task);
  const SystemMatrix& matrix = system.matrix;
  const Index count = matrix.columns * matrix.parts;
  const double* norms = task.input<double>("norms");
  const double* from = task.parts<double>("solution");
  double* solution = task.result<double>("solution");
  const DeviceBuffer<double> weighted(matrix.rows * matrix.parts);
  const DeviceBuffer<double> direction(count);
  for (const Range rows : linalg::block_order(matrix.rows, task.parameters())) {
    task.progress(0, 1);
    matrix.apply(from, weighted.data(), rows.from, rows.size());
    const double descent = weigh_remainders(weighted.data(), system.rhs + rows.from * matrix.parts,
                                            norms + rows.from, rows.size(), matrix.parts);
    matrix.adjoint(weighted.data(), direction.data(), rows.from, rows.size());
    const double length = quotient(
        descent,
        Vectors<double>::products(direction.data(), direction.data(), count).front().first);
    Vectors<double>::weigh(solution, count, 1, from, task.parameters().real("relaxation") * length,
                           direction.data());
    from = solution;
  }
  task.set_residual(system.misfit(solution));
}

void start_mlem(Task& task) {
  const System system(task);
  const Index rows = system.matrix.rows;
  const Index columns = system.matrix.columns;
  with_real_type(system.matrix.type, [&]<class T>(T) {
    if (Vectors<T>::extremes(static_cast<const T*>(system.matrix.entries), task.spec().size())
                .first > 0 ||
        Vectors<double>::extremes(system.rhs, rows).first > 0)
      linalg::refuse_negative();
  });
  const DeviceBuffer<double> ones(std::max(rows, columns));
  fill_constant(ones.data(), std::max(rows, columns), 1);
  double* sensitivity = task.result<double>("sensitivity");
  system.adjoint(ones.data(), sensitivity);
  const auto total = [&](const double* values, Index count) {
    return Vectors<double>::products(values, ones.data(), count).front().first;
  };
  fill_constant(task.result<double>("solution"), columns,
                quotient(total(system.rhs, rows), total(sensitivity, columns)));
}

void step_mlem(Task& task) {
  const System system(task);
  const Index rows = system.matrix.rows;
  const double* from = task.input<double>("solution");
  double* solution = task.result<double>("solution");
  const DeviceBuffer<double> expected(rows);
  system.apply(from, expected.data());
  task.set_residual(Vectors<double>::distance(expected.data(), system.rhs, rows));
  divide_safely(nullptr, system.rhs, expected.data(), rows, expected.data());
  system.adjoint(expected.data(), solution);
  divide_safely(from, solution, task.input<double>("sensitivity"), system.matrix.columns, solution);
}

void finish_system(Task& task) {
  task.pass_on("solution", "output");
  task.set("misfit",
           {std::sqrt(System(task).misfit(task.parts<double>("solution")).front().first)});
}

}  // namespace

std::vector<Implementation> system_stages() {
  return {{"cgls.start", start_conjugate_gradients},
          {"cgls.step", step_conjugate_gradients},
          {"cgls.finish", finish_system},
          {"kaczmarz.start", start_kaczmarz},
          {"kaczmarz.step", step_kaczmarz},
          {"kaczmarz.finish", finish_system},
          {"mlem.start", start_mlem},
          {"mlem.step", step_mlem},
          {"mlem.finish", finish_system},
          {"least_squares.start", least_squares},
          {"least_squares.step", least_squares},
          {"least_squares.finish", least_squares}};
}

}  // namespace lockstep::gpu
