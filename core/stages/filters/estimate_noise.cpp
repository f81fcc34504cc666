#include "core/stages/filters/estimate_noise.hpp"

#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {
namespace {

StageExample estimate_noise_example(Draw& draw) { return {on_images(draw, {}, 3).inputs, {}}; }

}  // namespace

ParameterDeclaration noise_parameter() {
  return real("noise", 0.1, {0},
              "The noise's standard deviation: a number, or \"@estimate_noise\".",
              "in the input's unit");
}

StageDeclaration estimate_noise() {
  return {.name = "estimate_noise",
          .summary = "Estimates the standard deviation of white noise.",
          .definition =
              "Take the second difference along y of the second difference along x, at the\n"
              "inner pixels of all images. The estimate is sqrt(pi / 2) / 6 times the mean\n"
              "magnitude of those that are finite.",
          .citations = {"Immerkaer (1996), Comput. Vis. Image Underst. 64, 300"},
          .inputs = {{"input", "Images."}},
          .outputs = {port("noise", Port::Role::auxiliary,
                           "The noise's standard deviation, in the input's unit.")},
          .parameters = {images::scope()},
          .example = estimate_noise_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const Volumes shape = images::volumes_of(inputs.at("input"), 2);
            if (shape.height < 3 || shape.width < 3)
              throw InputError("it needs 3 x 3 pixels, but its input is " +
                               describe(inputs.at("input")));
            return images::derive_measure(inputs.at("input"), parameters, DType::float32);
          }};
}

}  // namespace lockstep::filters
