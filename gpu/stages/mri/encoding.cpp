#include "gpu/stages/mri/encoding.hpp"

#include <cmath>

#include "core/stages/mri/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/operators/wavelets.hpp"

namespace lockstep::gpu {
namespace {

CoilLayout coil_layout_of(const Task& task) {
  const auto layout = mri::layout_of(task.specs());
  return {layout.images, layout.coils, layout.sets, layout.frames()};
}

}  // namespace

KspaceProblem::KspaceProblem(Task& task)
    : layout(coil_layout_of(task)),
      samples(task.parts<float>(task.has("kspace") ? "kspace" : "input", true)),
      maps(task.has("maps") ? samples_of(task, "maps") : nullptr),
      model(operators::sense(task.plans(), layout, maps, as_complex(samples))) {}

void start_proximal(Task& task) {
  const KspaceProblem problem(task);
  const DeviceBuffer<float> image(problem.model.domain);
  problem.model.adjoint(problem.samples, image.data());
  task.clear_outputs();
  task.set("scale", {greatest_magnitude(image.data(), problem.layout.unknowns().size(), 2)});
  task.set("gain", {squared_norm_bound(problem.layout, problem.maps)});
}

void threshold_wavelets(float* image, const Volumes& shape, double amount, int level) {
  if (level == mri::wavelet_levels || amount == 0) return;
  const LinearOperator<float> wavelets = operators::haar_wavelets(shape, 1 << level);
  const DeviceBuffer<float> bands(wavelets.range);
  amount *= std::pow(0.5, 0.5 * shape.dimensions);
  analyse_wavelets(as_complex(image), shape, 1 << level, amount, as_complex(bands.data()));
  threshold_wavelets(bands.data(), shape, amount, level + 1);
  wavelets.adjoint(bands.data(), image);
}

}  // namespace lockstep::gpu
