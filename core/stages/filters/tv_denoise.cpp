#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/filters/estimate_noise.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample tv_denoise_example(Draw& draw) {
  return on_images(draw, few_steps({{"noise", draw.real(0.05, 0.3) * draw.scale()}}), 1, 150);
}

}  // namespace

ArraySpec gradient_spec(ArraySpec image, int dimensions) {
  image.axes.insert(image.axes.begin(), {"component", dimensions});
  return image;
}

StageDeclaration tv_denoise() {
  return around_missing(iterative(
      {.name = "tv_denoise",
       .summary = "Removes noise and keeps edges, by total variation.",
       .definition =
           "The output u minimises ||u - input||^2 / 2 + w sum |D u|, where w = strength\n"
           "noise, and D takes forward differences, which are 0 at the far edge. Fast\n"
           "gradient projection finds u = input - w D'p. Step k takes\n"
           "  p = q + D(input - w D'q) / (4 dimensions w), shortened to length 1, and\n"
           "  q = p + (k - 1) / (k + 2) times the change of p.",
       .citations = {"Beck and Teboulle (2009), IEEE Trans. Image Process. 18, 2419"},
       .inputs = {images::images_port()},
       .outputs = {{"output", "The denoised images."}},
       .parameters = {noise_parameter(),
                      real("strength", 1.0, {0, 1e6},
                           "The weight of the total variation, relative to the noise. A larger one "
                           "smooths more."),
                      images::dimensions()},
       .example = tv_denoise_example,
       .derive =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const ArraySpec& spec = inputs.at("input");
             return Derivation{
                 .outputs = {spec},
                 .mixed_axes = last_axes(spec, images::volumes_of(spec, parameters).dimensions)};
           }},
      {.moving = {{"dual"}, {"ahead"}},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const ArraySpec& spec = inputs.at("input");
             return std::vector(
                 2, gradient_spec(spec, images::volumes_of(spec, parameters).dimensions));
           },
       .residual = "the change of u over ||u - input||",
       .iterations = 300,
       .stop_at = 1e-3}));
}

}  // namespace lockstep::filters
