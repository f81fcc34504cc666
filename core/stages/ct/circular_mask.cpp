#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample circular_mask_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"radius", draw.real(0.8, 1.2)}}};
}

}  // namespace

StageDeclaration circular_mask() {
  return {.name = "circular_mask",
          .summary = "Blanks the corners of each slice, which not every view sees.",
          .definition =
              "A pixel becomes `value` if it is further from the image's middle than `radius`\n"
              "times half the shorter side.",
          .inputs = {{"input", "Images."}},
          .outputs = {{"output", "The images with their corners blanked."}},
          .parameters = {real("radius", 1.0, {0, 2},
                              "The circle's radius, where 1 touches the nearer edges."),
                         real("value", 0.0, {-1e30, 1e30}, "The value outside the circle.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = circular_mask_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& images = inputs.at("input");
            if (images.rank() < 2)
              throw InputError("it takes images, but its input is " + describe(images));
            Derivation derived{.outputs = {images},
                               .splits = leading_splits(images, images.rank() - 2),
                               .integers = Integers::compared};
            if (images.dtype == DType::float64)
              derived.corrections = {{1, "it keeps float64, which it rounded to float32"}};
            return derived;
          }};
}

}  // namespace lockstep::ct
