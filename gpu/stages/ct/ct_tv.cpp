#include <cmath>

#include "core/stages/ct/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/solvers/fista.hpp"
#include "gpu/solvers/total_variation.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/iterative.hpp"

namespace lockstep::gpu {

void ct_tv_start(Task& task) {
  count_not_finite(task);
  const ScanProblem problem(task);
  task.clear_outputs();
  auto* x = task.result<float>("solution");
  const auto greatest_backprojected = [&](const float* values) {
    problem.model.adjoint(values, x);
    return greatest_magnitude(x, problem.model.domain, 1);
  };
  // A has no negative entry, so the greatest element of A'A 1 bounds its squared norm.
  const DeviceBuffer<float> lengths(problem.model.range);
  problem.ray_lengths(lengths.data());
  const Parameters& given = task.parameters();
  const double step_size = given.has("step_size")
                               ? given.real("step_size")
                               : quotient(1.0, greatest_backprojected(lengths.data()));
  const double scale =
      given.has("data_scale") ? given.real("data_scale") : greatest_backprojected(problem.scan);
  task.set("pace", {step_size});
  task.set("amount", {step_size * given.real("weight") * scale});
  problem.first_guess(task, 0, x);
  problem.first_guess(task, 0, task.result<float>("ahead"));
}

void ct_tv_step(Task& task) {
  const ScanProblem problem(task);
  const ct::ProjectionGeometry& geometry = problem.geometry;
  const Volumes shape = geometry.planar
                            ? Volumes{geometry.depth, 1, geometry.height, geometry.width}
                            : Volumes{1, geometry.depth, geometry.height, geometry.width, 3};
  // The dual field starts from the last step's, so a few steps without momentum are enough.
  const auto denoise = [&](float* x) {
    const TotalVariation<float> variation{shape, x, task.number("amount")};
    auto* dual = task.result<float>("dual");
    task.pass_on("dual", "dual");
    for (int i = 0; i < ct::variation_steps && variation.weight > 0; ++i)
      variation.step(1, dual, dual, dual, dual);
    variation.smooth(dual, x);
    constrain(problem.constraints, x, shape.size(), 0, x);
  };
  const DeviceBuffer<float> b = problem.finite_scan();
  const DeviceBuffer<float> residual = fista_step(
      problem.model, b.data(), task.number("pace"), task.parameters().integer("iteration"),
      {{task.input<float>("solution"), task.input<float>("ahead"), task.result<float>("solution"),
        task.result<float>("ahead"), denoise}});
  task.set("residual",
           {std::sqrt(quotient(Vectors<float>::squared_norm(residual.data(), geometry.rays()),
                               Vectors<float>::squared_norm(b.data(), geometry.rays())))});
}

void ct_tv_finish(Task& task) { write_without_margin(task, task.input<float>("solution")); }

}  // namespace lockstep::gpu
