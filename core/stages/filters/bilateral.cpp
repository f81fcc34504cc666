#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample bilateral_example(Draw& draw) {
  return on_images(draw,
                   {{"sigma", draw.real(0.5, 2)},
                    {"sigma_range", draw.real(0.05, 1) * draw.scale()},
                    {"border", any_border(draw)}},
                   1, 100);
}

}  // namespace

StageDeclaration bilateral() {
  return around_missing(
      {.name = "bilateral",
       .summary = "Blurs, but not across edges.",
       .definition =
           "Each output pixel is the mean of the pixels within max(1, rint(1.5 sigma)) of\n"
           "it, weighted by\n"
           "  exp(-distance^2 / (2 sigma^2) - difference^2 / (2 sigma_range^2)).\n"
           "With the border `mirror`, this is OpenCV's filter.",
       .citations = {"Tomasi and Manduchi (1998), Proc. IEEE Int. Conf. Computer Vision, 839"},
       .inputs = {images::images_port()},
       .outputs = {{"output", "The filtered images."}},
       .parameters = {real("sigma", 2.0, {0.1, 20},
                           "The standard deviation of the weights in space.", "pixels"),
                      real("sigma_range", 0.1, {1e-30},
                           "The standard deviation of the weights in value: about the height of an "
                           "edge that is kept.",
                           "in the input's unit"),
                      border(), images::dimensions()},
       .example = bilateral_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         return derive_filter(inputs, parameters,
                              static_cast<Index>(1.5 * parameters.real("sigma")) + 1);
       }});
}

}  // namespace lockstep::filters
