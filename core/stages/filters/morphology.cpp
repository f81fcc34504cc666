#include "core/stages/filters/morphology.hpp"

#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::filters {
namespace {

StageExample morphology_example(Draw& draw) {
  return structuring_example(draw, {{"op", draw.one_of({"erode", "dilate", "open", "close"})}});
}

}  // namespace

StageDeclaration with_structuring_element(StageDeclaration stage, double size, Integers treatment) {
  stage.inputs = {images::images_port()};
  stage.outputs = {{"output", "The filtered images."}};
  stage.parameters.insert(stage.parameters.end(),
                          {odd_size("size", size, {1, 501}, "The window's width."),
                           choice("shape", {"box", "ball"},
                                  "The window's shape. A ball holds the pixels within (size - 1) / "
                                  "2 of its middle; a box is faster."),
                           border(), images::dimensions()});
  stage.comparison.rule = Comparison::Rule::exact;
  stage.derive = [treatment](const InputSpecs& inputs, const Parameters& parameters) {
    const Index side = parameters.integer("size");
    Derivation derived = derive_filter(inputs, parameters, side - 1);
    // There are two passes, each of half that reach or of an axis's length if that is less, and a
    // list of the window's chords.
    const Volumes shape = images::volumes_of(inputs.at("input"), parameters);
    const auto margins = [&](Index length) { return 2 * std::min(side / 2, length); };
    const Index slices = 1 + shape.along_z(margins(shape.depth));
    const Index rows = std::min(shape.height, std::clamp<Index>(2 * side - 2, 16, 64));
    derived.scratch = derive_filter(inputs, parameters, side / 2).scratch;
    derived.scratch.shared = 48 * slices * (1 + margins(shape.height));
    derived.scratch.per_thread =
        8 * slices * (rows + margins(shape.height)) * (shape.width + margins(shape.width));
    derived.integers = treatment;
    return derived;
  };
  return stage;
}

StageExample structuring_example(Draw& draw, ParameterValues parameters) {
  parameters.insert({{"size", draw.window + 2 * draw.integer(0, 2)},
                     {"shape", draw.one_of({"box", "ball"})},
                     {"border", any_border(draw)}});
  return on_images(draw, parameters, 1, 200);
}

StageDeclaration morphology() {
  return around_missing(with_structuring_element(
      {.name = "morphology",
       .summary = "Erodes, dilates, opens or closes a mask or a grey image.",
       .definition = "erode takes the least value in the window and dilate the greatest, in the\n"
                     "total order that `median` uses. open erodes and then dilates; close dilates\n"
                     "and then erodes.",
       .parameters = {choice("op", {"open", "close", "erode", "dilate"}, "The operation.")},
       .example = morphology_example},
      3, Integers::ranked));
}

}  // namespace lockstep::filters
