#include "core/stages/declarations.hpp"
#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {
namespace {

StageExample complex_part_example(Draw& draw) {
  return {{{"input", draw.array(image_spec({draw.size(100), draw.size(300)}, DType::complex64))}},
          {{"part", draw.one_of({"magnitude", "phase", "real", "imaginary"})}}};
}

}  // namespace

StageDeclaration complex_part() {
  return {.name = "complex_part",
          .summary = "Takes the magnitude, the phase or a part of complex numbers.",
          .definition = "The phase is atan2(imaginary, real), in radians.",
          .inputs = {{"input", "Real or complex numbers."}},
          .outputs = {{"output", "Real numbers."}},
          .parameters = {choice("part", {"magnitude", "phase", "real", "imaginary"},
                                "The part to take.")},
          .elements = Elements::complex,
          .example = complex_part_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation result = pointwise(inputs.at("input"), DType::float32);
            result.scratch.shared = 8 * inputs.at("input").size();
            if (parameters.choice("part") == "phase")
              result.outputs[0].attributes.set(attribute::unit, "radians");
            return result;
          }};
}

}  // namespace lockstep::images
