#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {
namespace {

StageExample repair_pixels_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"factor", draw.real(1, 3)}}};
}

}  // namespace

StageDeclaration repair_pixels() {
  return {.name = "repair_pixels",
          .summary = "Replaces hot, dead and missing pixels, whatever the image's scale.",
          .definition =
              "Of a pixel's finite neighbours within the image, let a be the second least and\n"
              "b the second greatest, or the least and the greatest if there are only 3. A\n"
              "pixel with 3 or more such neighbours becomes their upper median if it is not\n"
              "finite, or lies beyond a or b by over `factor` (b - a).\n"
              "A second test finds bad lines and blocks of 2 x 2, if 14 or more finite values\n"
              "lie within two pixels. There a is the fifth least of those and b the fifth\n"
              "greatest, widened to include the neighbours' upper median and, if there are 8\n"
              "neighbours, their lower median.",
          .inputs = {images_port()},
          .outputs = {{"output", "The repaired images."}},
          .parameters = {real("factor", 10.0, {1, 1e30},
                              "How far a bad pixel lies outside its neighbours' range. A lower "
                              "factor replaces more, and in the end sharp spots too.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = repair_pixels_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& spec = inputs.at("input");
            Derivation derived = derive_by_volume(spec, volumes_of(spec, 2));
            for (const int axis : derived.mixed_axes)
              derived.splits.push_back({spec.axes[axis].name, spec.axes[axis].name, 2});
            derived.integers = Integers::compared;
            return derived;
          }};
}

}  // namespace lockstep::images
