#include <cmath>

#include "gpu/array/reorder.hpp"
#include "gpu/operators/fft.hpp"
#include "gpu/solvers/fista.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {
namespace {

void threshold_singular_values(Task& task, float* series, const Volumes& shape, double amount) {
  const DenseMatrix frames{shape.count, shape.voxels(), 2};
  frames.fill_from(series, DType::complex64);
  Svd(task, frames).write_thresholded(series, amount, series);
}

/// Soft-thresholds each pixel's spectrum in time.
void threshold_in_time(Task& task, float* series, const Volumes& shape, double amount) {
  const Index frames = shape.count;
  const Index voxels = shape.voxels();
  const DeviceBuffer<float> lines(2 * shape.size());
  reorder(series, lines.data(), sizeof(Complex64), {{voxels, 1, frames}, {frames, voxels, 1}});
  const auto fft = operators::fft<float>(task.plans(), {voxels, 1, 1, frames});
  fft.forward(lines.data(), lines.data());
  Vectors<float>::soft_threshold(lines.data(), shape.size(), 2,
                                 amount * std::sqrt(static_cast<double>(frames)),
                                 1 / static_cast<double>(frames));
  fft.adjoint(lines.data(), lines.data());
  reorder(lines.data(), series, sizeof(Complex64), {{frames, 1, voxels}, {voxels, frames, 1}});
}

}  // namespace

void low_rank_sparse_start(Task& task) { start_proximal(task); }

void low_rank_sparse_step(Task& task) {
  const KspaceProblem problem(task);
  const Parameters& given = task.parameters();
  const Volumes shape = problem.layout.unknowns();
  const Volumes series{problem.layout.frames, 1, 1, problem.layout.sets * shape.voxels()};
  const Index count = problem.model.domain;
  const double step_size = quotient(0.5, task.number("gain"));
  const double unit = task.number("scale") * step_size;
  // Each term's wavelets are thresholded, and then the series of each slice in the term's own way.
  const auto term = [&](const std::string& port, auto threshold_series, double amount) {
    return FistaTerm{task.parts<float>(port), task.parts<float>(port + "_ahead"),
                     task.result<float>(port), task.result<float>(port + "_ahead"),
                     [&, threshold_series, amount](float* x) {
                       threshold_wavelets(x, shape, given.real("wavelet_weight") * unit);
                       for (Index first = 0; first < count; first += 2 * series.size())
                         threshold_series(task, x + first, series, amount);
                     }};
  };
  const FistaTerm background =
      term("background", threshold_singular_values,
           given.real("weight") * unit * std::sqrt(static_cast<double>(shape.voxels())));
  const FistaTerm change = term("change", threshold_in_time, given.real("sparse_weight") * unit);
  fista_step(problem.model, problem.samples, step_size, given.integer("iteration"),
             {background, change});

  const DeviceBuffer<float> before(count);
  const DeviceBuffer<float> after(count);
  Vectors<float>::axpby(before.data(), count, 1, background.solution, 1, change.solution);
  Vectors<float>::axpby(after.data(), count, 1, background.next_solution, 1, change.next_solution);
  task.set_residual(Vectors<float>::distance(before.data(), after.data(), count));
}

void low_rank_sparse_finish(Task& task) {
  Vectors<float>::axpby(task.output<float>(), task.parts_in("output"), 1,
                        task.parts<float>("background"), 1, task.parts<float>("change"));
  task.pass_on("background", "low_rank");
  task.pass_on("change", "sparse");
}

}  // namespace lockstep::gpu
