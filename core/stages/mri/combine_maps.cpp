#include "core/stages/declarations.hpp"

namespace lockstep::mri {
namespace {

StageExample combine_maps_example(Draw& draw) {
  return {
      {{"input",
        draw.array({DType::complex64,
                    {{"t", draw.size(3)}, {"map", 2}, {"y", draw.size(60)}, {"x", draw.size(60)}},
                    {}})}},
      {}};
}

}  // namespace

StageDeclaration combine_maps() {
  return {.name = "combine_maps",
          .summary = "Combines the images of several sets of maps into one.",
          .definition =
              "The output is the root sum of squares along the axis `map`, with the phase of\n"
              "the first set's image. With one set the images pass unchanged.",
          .citations = {"Uecker et al. (2014), Magn. Reson. Med. 71, 990"},
          .inputs = {{"input", "The images of a reconstruction."}},
          .outputs = {{"output", "The complex images."}},
          .elements = Elements::complex,
          .float32_on_gpu = true,
          .example = combine_maps_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec spec = inputs.at("input").as(complex_of(inputs.at("input").dtype));
            const auto axis = spec.find_axis("map");
            return Derivation{.outputs = {axis ? without_axis(spec, *axis) : spec},
                              .scratch = {.shared = 8 * spec.size()}};
          }};
}

}  // namespace lockstep::mri
