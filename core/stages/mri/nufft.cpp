#include <fmt/format.h>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/mri/noncartesian.hpp"

namespace lockstep::mri {
namespace {

StageExample nufft_example(Draw& draw) {
  const Array trajectory = any_trajectory(draw);
  const ArraySpec& spec = trajectory.spec();
  return {{{"input", draw.array(coils_for(draw, spec, space_for(spec, {}).axes))},
           {"trajectory", trajectory}},
          {}};
}

Derivation derive_nufft(const InputSpecs& inputs, const Parameters&) {
  const ArraySpec& images = inputs.at("input");
  const Sampling sampling = sampling_of(images, inputs.at("trajectory"));
  std::vector<Axis> axes = sample_axes(inputs.at("trajectory"));
  for (std::size_t back = 0; back < axes.size(); ++back)
    axes[axes.size() - 1 - back].name = back == 0   ? "readout"
                                        : back == 1 ? "shot"
                                                    : fmt::format("shot_{}", back);
  ArraySpec samples{complex_of(images.dtype),
                    {images.axes.begin(), images.axes.end() - sampling.images.dimensions},
                    images.attributes.only({"time"})};
  samples.axes.insert(samples.axes.end(), axes.begin(), axes.end());
  return {.outputs = {samples},
          .mixed_axes = last_axes(samples, static_cast<int>(axes.size())),
          .scratch = nufft_scratch(sampling, 0)};
}

}  // namespace

StageDeclaration nufft() {
  StageDeclaration stage = gridding(
      {.name = "nufft",
       .summary = "Gives the k-space of images along any trajectory.",
       .definition = fmt::format(
           "A sample at k is the sum over the pixels of input exp(-2 pi i k r), where r\n"
           "counts from the pixel N / 2 of each axis. It is interpolated from an FFT on a\n"
           "grid at least twice as fine, with the kernel exp(b (sqrt(1 - (t / {0:g})^2) - 1))\n"
           "- exp(-b) and b = {1:g}. The relative L2 error is under 10^-5.",
           ct::gridding_reach, ct::gridding_beta),
       .inputs = {{"input", "Real or complex images or volumes."}, trajectory_port()},
       .outputs = {{"output", "The samples of each image."}},
       .example = nufft_example,
       .derive = derive_nufft});
  stage.comparison.spectrum = true;
  return stage;
}

}  // namespace lockstep::mri
