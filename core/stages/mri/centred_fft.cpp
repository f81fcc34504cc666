#include "core/array/kspace.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/volumes.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

ParameterDeclaration space_dimensions() {
  return integer("dimensions", "those after coil, or else 2", {2, 3},
                 "How many of the last axes are transformed.");
}

StageExample centred_fft_example(Draw& draw) {
  return kspace_example(draw, {{"direction", draw.one_of({"forward", "inverse"})}});
}

}  // namespace

StageDeclaration centred_fft() {
  return {
      .name = "centred_fft",
      .summary = "Goes between images and centred k-space.",
      .definition =
          "out = fftshift(fftn(ifftshift(input))) with NumPy's norm \"ortho\". The inverse\n"
          "has ifftn in place of fftn.",
      .inputs = {{"input", "Real or complex images, or k-space."}},
      .outputs = {{"output", "The complex transforms."}},
      .parameters =
          {choice("direction", {"forward", "inverse"},
                  "The direction: forward makes k-space from images, and inverse makes images."),
           space_dimensions()},
      .comparison = {.transform = true, .spectrum = true},
      .elements = Elements::complex,
      .float32_on_gpu = true,
      .example = centred_fft_example,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        const ArraySpec& spec = inputs.at("input");
        const Volumes shape = space_of(spec, parameters);
        ArraySpec result{complex_of(spec.dtype), spec.axes, acquisition_of(spec)};
        result.attributes.set(attribute::fully_sampled, spec.attributes[attribute::fully_sampled]);
        return Derivation{.outputs = {result},
                          .mixed_axes = last_axes(spec, shape.dimensions),
                          .scratch = transform_scratch(shape.longest(), 16 * spec.size())};
      }};
}

}  // namespace lockstep::mri
