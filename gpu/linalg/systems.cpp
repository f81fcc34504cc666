#include "core/linalg/stages.hpp"
#include "gpu/linalg/cgls.hpp"
#include "gpu/linalg/kernels.hpp"
#include "gpu/linalg/stages.hpp"

namespace lockstep::gpu {
namespace {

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

void start_least_squares(Task& task) {
  const System system(task);
  start_cgls(task, system, system.rhs, true);
}

void step_least_squares(Task& task) {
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
  return {{"cgls.start", start_least_squares}, {"cgls.step", step_least_squares},
          {"cgls.finish", finish_system},      {"kaczmarz.start", start_kaczmarz},
          {"kaczmarz.step", step_kaczmarz},    {"kaczmarz.finish", finish_system},
          {"mlem.start", start_mlem},          {"mlem.step", step_mlem},
          {"mlem.finish", finish_system}};
}

}  // namespace lockstep::gpu
