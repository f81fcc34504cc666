#include "core/stages/mri/definitions.hpp"
#include "gpu/array/reorder.hpp"
#include "gpu/solvers/fista.hpp"
#include "gpu/solvers/total_variation.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {
namespace {

void denoise_variation(Complex64* image, const Volumes& shape, double amount) {
  const TotalVariation<Complex64> problem{shape, image, amount};
  const Index count = shape.dimensions * shape.size();
  const DeviceBuffer<Complex64> fields(2 * count);
  clear(fields.data(), 2 * count * Index{sizeof(Complex64)});
  for (Index k = 1; k <= mri::inner_iterations; ++k)
    problem.step(k, fields.data(), fields.data() + count, fields.data(), fields.data() + count);
  problem.smooth(fields.data(), image);
}

/// Denoises each pixel's line along time.
void denoise_in_time(Complex64* series, const CoilLayout& layout, double amount) {
  const Index slices = layout.images.count / layout.frames;
  const Index frames = layout.frames;
  const Index voxels = layout.sets * layout.images.voxels();
  const Stride slice{slices, frames * voxels, frames * voxels};
  const DeviceBuffer<Complex64> lines(slices * frames * voxels);
  reorder(series, lines.data(), sizeof(Complex64),
          {slice, {voxels, 1, frames}, {frames, voxels, 1}});
  denoise_variation(lines.data(), {slices, 1, voxels, frames, 1}, amount);
  reorder(lines.data(), series, sizeof(Complex64),
          {slice, {frames, 1, voxels}, {voxels, frames, 1}});
}

}  // namespace

void compressed_sensing_start(Task& task) { start_proximal(task); }

void compressed_sensing_step(Task& task) {
  const KspaceProblem problem(task);
  const double step_size = quotient(1.0, task.number("gain"));
  const double amount = task.parameters().real("weight") * task.number("scale") * step_size;
  const auto proximal = [&](float* x) {
    if (task.parameters().choice("penalty") == "temporal_tv")
      return denoise_in_time(as_complex(x), problem.layout, amount);
    if (task.parameters().choice("penalty") == "tv")
      return denoise_variation(as_complex(x), problem.layout.unknowns(), amount);
    threshold_wavelets(x, problem.layout.unknowns(), amount);
  };
  const FistaTerm image{task.parts<float>("image"), task.parts<float>("ahead"),
                        task.result<float>("image"), task.result<float>("ahead"), proximal};
  fista_step(problem.model, problem.samples, step_size, task.parameters().integer("iteration"),
             {image});
  task.set_residual(
      Vectors<float>::distance(image.solution, image.next_solution, problem.model.domain));
}

void compressed_sensing_finish(Task& task) { task.pass_on("image", "output"); }

}  // namespace lockstep::gpu
