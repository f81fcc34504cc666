#include "core/stages/declarations.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {
namespace {

StageExample threshold_example(Draw& draw) {
  return {{{"input", draw.images()}},
          {{"level", 0.4 * draw.scale()}, {"keep", draw.one_of({"above", "below"})}}};
}

}  // namespace

StageDeclaration threshold() {
  return {.name = "threshold",
          .summary = "Marks the values on one side of a level.",
          .definition =
              "out = 1 where input > level (above) or input <= level (below), and otherwise\n"
              "0.",
          .inputs = {{"input", "Real numbers."}, by_frame("level")},
          .outputs = {port("output", Port::Role::given, "The mask, as uint8.")},
          .parameters = {real("level", 0.5, {}, "The level: a number, or \"@otsu\".",
                              "in the input's unit"),
                         choice("keep", {"above", "below"},
                                "The side of the level that is marked as the object.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = threshold_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            require_frames_fit(inputs, "level");
            Derivation derived =
                pointwise(without_unit(inputs, parameters).outputs[0], DType::uint8);
            derived.integers = Integers::compared;
            return derived;
          }};
}

}  // namespace lockstep::images
