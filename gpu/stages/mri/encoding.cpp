#include "gpu/stages/mri/encoding.hpp"

#include <cmath>

#include "core/stages/mri/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/operators/nufft.hpp"
#include "gpu/operators/wavelets.hpp"

namespace lockstep::gpu {
namespace {

CoilLayout coil_layout_of(const Task& task) {
  const auto layout = mri::layout_of(task.specs());
  return {layout.images, layout.coils, layout.sets, layout.frames()};
}

LinearOperator<float> gridded_model(const KspaceProblem& problem) {
  LinearOperator<float> model = operators::coil_maps(problem.layout, problem.maps);
  model.forward = [seen = model.forward,
                   convolution = operators::toeplitz(problem.kernels, problem.layout.samples(),
                                                     problem.frames)](const float* x, float* y) {
    seen(x, y);
    convolution.forward(y, y);
  };
  return model;
}

}  // namespace

KspaceProblem::KspaceProblem(Task& task)
    : layout(coil_layout_of(task)),
      samples(task.parts<float>(task.has("kspace") ? "kspace" : "input", true)),
      maps(task.has("maps") ? samples_of(task, "maps") : nullptr),
      kernels(task.has("toeplitz") ? task.input<float>("toeplitz") : nullptr),
      frames(kernels ? mri::toeplitz_frames(task.spec(), task.spec("toeplitz"),
                                            layout.images.dimensions)
                     : mri::Frames()),
      model(kernels ? gridded_model(*this)
                    : operators::sense(task.plans(), layout, maps, as_complex(samples))) {}

double KspaceProblem::mean_sampling() const {
  if (!kernels) return 1;
  const Index count = frames.count * mri::nufft_grid(layout.images).size();
  return Vectors<float>::sum(kernels, count) / static_cast<double>(count);
}

double KspaceProblem::greatest_sampling() const {
  if (!kernels) return 1;
  const Volumes shape = layout.images.times(frames.count);
  const LinearOperator<float> convolution = operators::toeplitz(kernels, shape, {shape.count});
  const DeviceBuffer<float> image(convolution.domain);
  clear(image.data(), convolution.domain * Index{sizeof(float)});
  const Index middle =
      (shape.depth / 2 * shape.height + shape.height / 2) * shape.width + shape.width / 2;
  for (Index frame = 0; frame < shape.count; ++frame)
    fill(image.data() + 2 * (frame * shape.voxels() + middle), 1, 1.0F);
  double norm = 0;
  for (int iteration = 0; iteration < mri::norm_iterations; ++iteration) {
    convolution.forward(image.data(), image.data());
    norm = std::sqrt(Vectors<float>::squared_norm(image.data(), convolution.domain));
    Vectors<float>::axpby(image.data(), convolution.domain, quotient(1.0, norm), image.data(), 0,
                          image.data());
  }
  return mri::norm_margin * norm;
}

void start_proximal(Task& task) {
  const KspaceProblem problem(task);
  const DeviceBuffer<float> image(problem.model.domain);
  problem.model.adjoint(problem.samples, image.data());
  task.clear_outputs();
  task.set("scale", {greatest_magnitude(image.data(), problem.layout.unknowns().size(), 2)});
  task.set("gain",
           {squared_norm_bound(problem.layout, problem.maps) * problem.greatest_sampling()});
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
