#include "gpu/stages/ct/iterative.hpp"

#include <cmath>
#include <utility>

#include "core/stages/ct/projector_choice.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/array/remap.hpp"
#include "gpu/operators/mask.hpp"
#include "gpu/operators/projector.hpp"
#include "gpu/stages/ct/inputs.hpp"

namespace lockstep::gpu {
namespace {

DeviceBuffer<float> ones(Index count) {
  DeviceBuffer<float> values(count);
  fill(values.data(), count, 1.0F);
  return values;
}

}  // namespace

ScanProblem::ScanProblem(Task& task)
    : geometry(projection_geometry(task, task.spec(),
                                   ct::solved_volume(task.specs(), task.parameters()))),
      constraints{geometry.voxels(), task.has("mask") ? task.input<float>("mask") : nullptr,
                  task.has("mask") ? task.spec("mask").size() : 0,
                  static_cast<float>(task.parameters().real("lower", -HUGE_VAL)),
                  static_cast<float>(task.parameters().real("upper", HUGE_VAL))},
      model(operators::projector(geometry, task.launch_progress(1))),
      scan(task.input<float>()) {
  if (constraints.mask)
    model = operators::compose<float>(
        {model, operators::support_mask(constraints.mask, constraints.period, model.domain)});
}

void ScanProblem::first_guess(Task& task, float level, float* x) const {
  const bool given = task.has("start");
  constrain(constraints, given ? task.input<float>("start") : nullptr,
            given ? task.spec("start").size() : 0, level, x);
}

DeviceBuffer<float> ScanProblem::finite_scan() const {
  DeviceBuffer<float> copy(model.range);
  keep_finite(scan, model.range, copy.data(), nullptr);
  return copy;
}

void ScanProblem::ray_lengths(float* lengths) const {
  model.forward(ones(model.domain).data(), lengths);
}

void count_not_finite(Task& task) {
  keep_finite(task.input<float>(), task.spec().size(), nullptr, task.tally("not_finite"));
}

void write_without_margin(Task& task, const float* solution) {
  std::vector<MappedAxis> axes;
  for (int axis = 0; axis < 3; ++axis) {
    const Index from = task.spec("solution").extent(axis);
    const Index to = task.call().outputs[0].extent(axis);
    axes.push_back({from, to, (from - to) / 2});
  }
  remap(solution, task.output<float>(), sizeof(float), axes, filters::Border::nearest);
}

void start_ordered_subsets(Task& task, Update update) {
  count_not_finite(task);
  const ScanProblem problem(task);
  const Index rays = problem.model.range;
  auto* lengths = task.result<float>("lengths");
  problem.ray_lengths(lengths);
  operators::projector(problem.geometry, task.launch_progress(1))
      .adjoint(ones(rays).data(), task.result<float>("coverage"));
  const Totals sums =
      update == Update::multiplicative ? positive_sums(problem.scan, lengths, rays) : Totals();
  const double level = task.parameters().real("level", quotient(sums.first, sums.second));
  problem.first_guess(task, static_cast<float>(level), task.result<float>("solution"));
}

void step_ordered_subsets(Task& task, Update update) {
  const ScanProblem problem(task);
  const ct::ProjectionGeometry& geometry = problem.geometry;
  const bool multiplying = update == Update::multiplicative;
  const Index voxels = geometry.voxels();
  const Index subsets = ct::subsets_of(task.spec(), task.parameters());
  const auto least = static_cast<float>(ct::least_voxel_weight(geometry));
  const auto* from = task.input<float>("solution");
  auto* x = task.result<float>("solution");
  const DeviceBuffer<float> change(voxels);
  const DeviceBuffer<float> coverage(subsets > 1 ? voxels : 1);
  Totals misfit;
  for (const Index first : ct::subset_order(subsets)) {
    const LinearOperator<float> a =
        operators::projector(geometry.subset(first, subsets), task.launch_progress(1));
    const Subset subset{a.range, geometry.rows * geometry.columns, first, subsets};
    const DeviceBuffer<float> image(a.range);
    if (multiplying)
      constrain({voxels, nullptr, 0, 0, INFINITY}, std::exchange(from, x), voxels, 0, x);
    a.forward(from, image.data());
    const Totals own = misfit_of(subset, problem.scan, image.data());
    misfit = {misfit.first + own.first, misfit.second + own.second};
    task.progress(0, 1);
    weigh_misfit(subset, problem.scan, multiplying ? nullptr : task.input<float>("lengths"),
                 static_cast<float>(ct::least_ray_weight(geometry)), image.data());
    a.adjoint(image.data(), change.data());
    if (subsets > 1) a.adjoint(ones(a.range).data(), coverage.data());
    move_solution(problem.constraints, std::exchange(from, x), change.data(),
                  subsets > 1 ? coverage.data() : task.input<float>("coverage"), least,
                  static_cast<float>(task.parameters().real("relaxation", 0)), x);
  }
  task.set("residual", {std::sqrt(quotient(misfit.first, misfit.second))});
}

}  // namespace lockstep::gpu
