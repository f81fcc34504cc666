#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {

StageDeclaration repair_pixels() {
  return {.name = "repair_pixels",
          .summary = "Replaces hot, dead and missing pixels, whatever the image's scale.",
          .definition =
              "Of a pixel's finite neighbours within the image, let a be the second least and b "
              "the second\n"
              "greatest. If it has 3 or more, and is not finite or lies beyond a or b by over "
              "`factor` (b - a), it\n"
              "becomes their upper median. With 3, a and b are the least and the greatest. For "
              "lines and\n"
              "blocks of 2 x 2 it is also replaced if that holds with a the fifth least and b the "
              "fifth greatest of 14 or\n"
              "more such values within two pixels, widened to hold that median and, of 8 "
              "neighbours, the lower one.",
          .inputs = {images_port()},
          .outputs = {{"output", "The repaired images."}},
          .parameters = {declare::real("factor", 10.0, {1, 1e30},
                                       "Lower replaces more, and in the end sharp spots too.")},
          .comparison = {.rule = Comparison::Rule::exact},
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
