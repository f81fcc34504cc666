#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"

namespace lockstep::images {
namespace {

StageExample pad_example(Draw& draw) {
  return on_images(draw, {{"width", draw.size(9)}, {"border", any_border(draw)}});
}

}  // namespace

std::vector<AxisMap> pad_maps(const ArraySpec& spec, const Parameters& parameters) {
  std::vector<AxisMap> maps(spec.axes.size());
  for (const int axis : last_axes(spec, volumes_of(spec, parameters).dimensions))
    maps[axis].first = -parameters.integer("width");
  return maps;
}

StageDeclaration pad() {
  return moving_elements(
      {.name = "pad",
       .summary = "Adds a margin around each image or volume.",
       .definition = "out[i] = input[i - width] along each of the last axes.",
       .inputs = {images_port()},
       .parameters = {integer("width", 16.0, {0, 1e5}, "The width of the margin on each side.",
                              "pixels"),
                      filters::border(), dimensions()},
       .example = pad_example,
       .detector_change = same_on_flats,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const Index width = parameters.integer("width");
         return derive_resampled(
             inputs.at("input"), volumes_of(inputs.at("input"), parameters), [&](Index size) {
               return Resampling{-static_cast<double>(width), 1, size + 2 * width};
             });
       }});
}

}  // namespace lockstep::images
