#include "core/stages/mri/noncartesian.hpp"

namespace lockstep::mri {
namespace {

StageExample toeplitz_kernel_example(Draw& draw) {
  const Array trajectory = any_trajectory(draw);
  Arrays inputs{{"input", trajectory}};
  if (draw.integer(0, 2) > 0) inputs["weights"] = any_weights(draw, trajectory.spec());
  return {inputs, {}};
}

Derivation derive_toeplitz_kernel(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& trajectory = inputs.at("input");
  check_weights(inputs, trajectory);
  const Sampling sampling = own_sampling(trajectory, parameters);
  const Volumes grid = nufft_grid(sampling.images);
  ArraySpec kernel{DType::float32, frame_axes(trajectory), {}};
  if (grid.dimensions == 3) kernel.axes.push_back({"z", grid.depth});
  kernel.axes.insert(kernel.axes.end(), {{"y", grid.height}, {"x", grid.width}});
  return {.outputs = {kernel},
          .mixed_axes = last_axes(kernel, grid.dimensions),
          .scratch = nufft_scratch(sampling, 12 * kernel.size() + 28 * sampling.values())};
}

}  // namespace

StageDeclaration toeplitz_kernel() {
  StageDeclaration stage = gridding(
      {.name = "toeplitz_kernel",
       .summary = "Gives the filter that stands for a NUFFT and its adjoint in a solver's steps.",
       .definition =
           "`nufft` and then `nufft_adjoint` convolve an image with p(r), the sum over the\n"
           "samples of w exp(2 pi i k r). The output is the DFT of p on the grid of `nufft`,\n"
           "for the offsets r between any two pixels, with k = 0 first. It is real, and its\n"
           "mean is the sum of the weights.",
       .citations = {"Fessler et al. (2005), IEEE Trans. Signal Process. 53, 3393"},
       .inputs = {trajectory_port("input"), weights_port()},
       .outputs = {{"output", "The gain at each frequency of the padded image."}},
       .parameters = {image_size()},
       .example = toeplitz_kernel_example,
       .derive = derive_toeplitz_kernel});
  stage.comparison.spectrum = true;
  return stage;
}

}  // namespace lockstep::mri
