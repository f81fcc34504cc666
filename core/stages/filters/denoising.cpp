#include <cmath>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/filters/stages.hpp"
#include "core/stages/images/by_frame.hpp"

namespace lockstep::filters {
namespace {

using namespace declare;
using images::dimensions;
using images::images_port;

ParameterDeclaration noise() {
  return real("noise", 0.1, {0},
              "The noise's standard deviation: a number, or \"@estimate_noise\".",
              "in the input's unit");
}

StageDeclaration estimate_noise() {
  return {
      .name = "estimate_noise",
      .summary = "Estimates the standard deviation of white noise.",
      .definition =
          "sqrt(pi / 2) / 6 times the mean magnitude, over the inner pixels of all images, of the\n"
          "second difference along y of the second difference along x (Immerkaer, 1996), where "
          "that is finite.",
      .inputs = {{"input", "Images."}},
      .outputs = {port("noise", Port::Role::auxiliary, "In the input's unit.")},
      .parameters = {images::scope()},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        const Volumes shape = images::volumes_of(inputs.at("input"), 2);
        if (shape.height < 3 || shape.width < 3)
          throw InputError("it needs 3 x 3 pixels, but its input is " +
                           describe(inputs.at("input")));
        return images::derive_measure(inputs.at("input"), parameters, DType::float32);
      }};
}

StageDeclaration bilateral() {
  return {
      .name = "bilateral",
      .summary = "Blurs, but not across edges.",
      .definition =
          "The mean of the pixels within max(1, rint(1.5 sigma)) of each, weighted by\n"
          "exp(-distance^2 / (2 sigma^2) - difference^2 / (2 sigma_range^2)), as in OpenCV, whose\n"
          "border is mirror.",
      .inputs = {images_port()},
      .outputs = {{"output", "The filtered images."}},
      .parameters = {real("sigma", 2.0, {0.1, 20}, "How far it blurs.", "pixels"),
                     real("sigma_range", 0.1, {1e-30}, "The height of an edge.",
                          "in the input's unit"),
                     border(), dimensions()},
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        return derive_filter(inputs, parameters,
                             static_cast<Index>(1.5 * parameters.real("sigma")) + 1);
      }};
}

StageDeclaration nonlocal_means() {
  return {.name = "nonlocal_means",
          .summary = "Averages pixels whose surroundings look alike.",
          .definition =
              "The mean of the pixels in a window around each, weighted by\n"
              "exp(-max(d - 2 noise^2, 0) / (strength noise)^2), where d is the mean squared "
              "difference\n"
              "between the patches around the two (Buades, Coll and Morel, 2011). With no noise, "
              "the input.",
          .inputs = {images_port(), images::by_frame("noise")},
          .outputs = {{"output", "The filtered images."}},
          .parameters = {noise(), real("strength", 0.8, {0.01, 100}, "More is smoother."),
                         odd_size("patch", 5, {1, 15}, "The side of a patch."),
                         odd_size("window", 11, {3, 41}, "The side of the window."), border(),
                         dimensions()},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            images::require_frames_fit(inputs, "noise");
            return derive_filter(
                inputs, parameters,
                parameters.integer("patch") / 2 + parameters.integer("window") / 2);
          }};
}

StageDeclaration tv_denoise() {
  return iterative(
      {.name = "tv_denoise",
       .summary = "Removes noise and keeps edges, by total variation.",
       .definition = "The u that minimises ||u - input||^2 / 2 + w sum |D u|, where w = strength "
                     "noise and D takes\n"
                     "forward differences, 0 at the far edge. Fast gradient projection (Beck and "
                     "Teboulle, 2009)\n"
                     "finds u = input - w D'p: p = q + D(input - w D'q) / (4 dimensions w), "
                     "shortened to length 1,\n"
                     "and then q = p + (k - 1) / (k + 2) times the change of p in step k.",
       .inputs = {images_port()},
       .outputs = {{"output", "The denoised images."}},
       .parameters = {noise(), real("strength", 1.0, {0, 1e6}, "More is smoother."), dimensions()},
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
       .stop_at = 1e-3});
}

}  // namespace

ArraySpec gradient_spec(ArraySpec image, int dimensions) {
  image.axes.insert(image.axes.begin(), {"component", dimensions});
  return image;
}

std::vector<StageDeclaration> denoising_stages() {
  return family("filters", {estimate_noise(), around_missing(bilateral()),
                            around_missing(nonlocal_means()), around_missing(tv_denoise())});
}

}  // namespace lockstep::filters
