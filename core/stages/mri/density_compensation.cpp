#include "core/stages/mri/noncartesian.hpp"

namespace lockstep::mri {
namespace {

StageExample density_compensation_example(Draw& draw) {
  return {{{"input", any_trajectory(draw)}}, {{"iterations", draw.integer(1, 6)}}};
}

}  // namespace

StageDeclaration density_compensation() {
  return gridding(
      {.name = "density_compensation",
       .summary = "Finds the area of k-space that each sample of a trajectory stands for.",
       .definition =
           "The weights w start at 1. An iteration spreads them with the kernel of `nufft`\n"
           "on a periodic grid of twice the image's size, interpolates that at the samples, and\n"
           "divides w by the result. They are scaled to areas in cycles per pixel, so that\n"
           "those of a full square sum to 1. A lone sample's area is that of the kernel.",
       .citations = {"Pipe and Menon (1999), Magn. Reson. Med. 41, 179"},
       .inputs = {trajectory_port("input")},
       .outputs = {{"output", "The weight of each sample."}},
       .parameters = {image_size(),
                      integer("iterations", 20.0, {1, 1000}, "The number of iterations.")},
       .example = density_compensation_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const ArraySpec& trajectory = inputs.at("input");
         const Sampling sampling = own_sampling(trajectory, parameters);
         const ArraySpec weights{
             DType::float32, {trajectory.axes.begin(), trajectory.axes.end() - 1}, {}};
         return Derivation{.outputs = {weights},
                           .mixed_axes = last_axes(weights, 2),
                           .scratch = nufft_scratch(sampling, 0)};
       }});
}

}  // namespace lockstep::mri
