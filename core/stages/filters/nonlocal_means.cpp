#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/filters/estimate_noise.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample nonlocal_means_example(Draw& draw) {
  return on_images(draw,
                   {{"noise", draw.real(0.1, 0.3) * draw.scale()},
                    {"patch", Index{3}},
                    {"window", Index{5}},
                    {"border", any_border(draw)}},
                   1, 60);
}

}  // namespace

StageDeclaration nonlocal_means() {
  return around_missing(
      {.name = "nonlocal_means",
       .summary = "Averages pixels whose surroundings look alike.",
       .definition =
           "Each output pixel is the mean of the pixels in a window around it, weighted by\n"
           "  exp(-max(d - 2 noise^2, 0) / (strength noise)^2),\n"
           "where d is the mean squared difference between the patches around the two\n"
           "pixels. If `noise` is 0, the input passes unchanged.",
       .citations = {"Buades, Coll and Morel (2011), Image Processing On Line 1, 208"},
       .inputs = {images::images_port(), images::by_frame("noise")},
       .outputs = {{"output", "The filtered images."}},
       .parameters =
           {noise_parameter(),
            real("strength", 0.8, {0.01, 100},
                 "The filter's strength, relative to the noise. A larger one smooths more."),
            odd_size("patch", 5, {1, 15}, "The side of a patch."),
            odd_size("window", 11, {3, 41}, "The side of the window."), border(),
            images::dimensions()},
       .example = nonlocal_means_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         images::require_frames_fit(inputs, "noise");
         return derive_filter(inputs, parameters,
                              parameters.integer("patch") / 2 + parameters.integer("window") / 2);
       }});
}

}  // namespace lockstep::filters
