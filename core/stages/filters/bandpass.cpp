#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {
namespace {

StageExample bandpass_example(Draw& draw) {
  return on_images(draw, {{"small", draw.real(0, 0.7)}, {"large", draw.real(2, 20)}}, 2, 150);
}

}  // namespace

StageDeclaration bandpass() {
  return around_missing(
      {.name = "bandpass",
       .summary = "Keeps structures between two sizes, in Fourier space.",
       .definition =
           "The spectrum is multiplied by G(small) (1 - G(large)), where G(s) = exp(-2\n"
           "pi^2 s^2 f^2) at f cycles a pixel, as in scipy.ndimage.fourier_gaussian. The\n"
           "image is taken to be periodic; use `pad` first to keep opposite edges apart.",
       .inputs = {images::images_port()},
       .outputs = {{"output", "The filtered images, whose mean is 0."}},
       .parameters = {real("small", 1.0, {0, 1e6}, "The scale below which detail is smoothed away.",
                           "pixels"),
                      real("large", 20.0, {0.1, 1e6}, "The scale above which shading is removed.",
                           "pixels"),
                      images::dimensions()},
       .comparison = {.transform = true},
       .example = bandpass_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const ArraySpec& spec = inputs.at("input");
         if (parameters.real("small") >= parameters.real("large"))
           throw InputError("small must be below large");
         const Volumes shape = images::volumes_of(spec, parameters);
         return Derivation{.outputs = {spec},
                           .mixed_axes = last_axes(spec, shape.dimensions),
                           .scratch = transform_scratch(shape.longest(), 4 * spec.size())};
       }});
}

}  // namespace lockstep::filters
