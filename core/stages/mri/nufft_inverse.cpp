#include "core/stages/mri/nufft_inverse.hpp"

#include <cmath>
#include <utility>

#include "core/array/kspace.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"
#include "core/stages/mri/noncartesian.hpp"
#include "core/stages/mri/reconstruction.hpp"

namespace lockstep::mri {
namespace {

StageExample nufft_inverse_example(Draw& draw) {
  const ArraySpec coils = any_kspace(draw, 1, draw.integer(1, 2), 30);
  return {{{"input", draw.array(coils)}, {"toeplitz", any_toeplitz_kernel(draw, coils)}},
          few_steps({})};
}

Derivation derive_nufft_inverse(const InputSpecs& inputs, const Parameters&) {
  const ArraySpec images = inputs.at("input").as(complex_of(inputs.at("input").dtype));
  const Volumes shape = layout_of(images).samples();
  const Frames frames = toeplitz_frames(images, inputs.at("toeplitz"), shape.dimensions);
  return {.outputs = {images},
          .mixed_axes = last_axes(images, images.rank()),
          .scratch = nufft_scratch({shape, frames, 0},
                                   4 * inputs.at("toeplitz").size() + 56 * images.size())};
}

}  // namespace

ReadoutField::ReadoutField(const ArraySpec& coil_images) : shape(layout_of(coil_images).samples()) {
  const Numbers& diameters = coil_images.attributes[attribute::readout_field];
  if (std::ssize(diameters) != shape.dimensions) return;
  const auto weight = [](double diameter) {
    return diameter > 3 ? std::llround(unit / ((diameter - 1) * (diameter - 1))) : 0;
  };
  along_x = weight(diameters.end()[-1]);
  along_y = weight(diameters.end()[-2]);
  if (shape.dimensions == 3) along_z = weight(diameters.front());
}

StageDeclaration nufft_inverse() {
  Solver solver = linalg::conjugate_gradients([](const InputSpecs& inputs, const Parameters&) {
    const ArraySpec images = inputs.at("input").as(complex_of(inputs.at("input").dtype));
    return std::pair(images, images);
  });
  solver.iterations = 10;
  solver.stop_at = 0;
  return iterative(
      gridding(
          {.name = "nufft_inverse",
           .summary = "Corrects each coil's gridded image until it fits its samples.",
           .definition =
               "The steps of `cgls` minimise ||A x - b||^2 for each coil's image x, where A is\n"
               "`nufft` times the roots of the weights. They need only the input A'b, and A'A,\n"
               "which is a convolution. Further steps fit the noise too.\n"
               "If spokes have too long a step for the image, the result is 0 outside the field\n"
               "of view that they resolve, less half a pixel. Opposite edges are confused there.",
           .inputs = {{"input", "The coils' images from `nufft_adjoint`."},
                      {"toeplitz", "The `toeplitz_kernel` of the same trajectory and weights."}},
           .outputs = {{"output", "The coils' complex images."}},
           .example = nufft_inverse_example,
           .derive = derive_nufft_inverse}),
      solver);
}

}  // namespace lockstep::mri
