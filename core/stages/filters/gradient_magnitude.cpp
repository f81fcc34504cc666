#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample gradient_magnitude_example(Draw& draw) {
  return on_images(draw, {{"border", any_border(draw)}});
}

}  // namespace

StageDeclaration gradient_magnitude() {
  return around_missing(
      {.name = "gradient_magnitude",
       .summary = "Finds edges, by Sobel's operator.",
       .definition =
           "For each axis, correlate with (-1, 0, 1) along that axis and with (1, 2, 1)\n"
           "along the others, as scipy.ndimage.sobel does. The output is the root of the\n"
           "sum of the squares of those results.",
       .inputs = {images::images_port()},
       .outputs = {{"output", "The slope times 8, or times 32 in volumes."}},
       .parameters = {border(), images::dimensions()},
       .example = gradient_magnitude_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         return derive_filter(inputs, parameters, 1);
       }});
}

}  // namespace lockstep::filters
