#include "core/stages/declarations.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "core/stages/primitives/reduction.hpp"
#include "core/stages/primitives/streamed_lines.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_scan(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const auto along = working_axis(spec, parameters);
  return {.outputs = {spec},
          .mixed_axes = along ? std::vector{*along} : last_axes(spec, 1),
          .splits = splits_between_lines(spec, parameters),
          .exact = selects(parameters),
          .integers = selects(parameters) ? Integers::ranked : Integers::rounded,
          .streaming = streamed_scan(spec, parameters)};
}

StageExample scan_example(Draw& draw) {
  return lines_example(draw, {"sum", "sum", "sum", "min"}, 3000);
}

}  // namespace

StageDeclaration scan() {
  return {.name = "scan",
          .summary = "Takes the running sum, least or greatest along an axis.",
          .definition =
              "out[i] = `reduce` of in[0] to in[i] (inclusive) or to in[i - 1] (exclusive,\n"
              "where out[0] is 0, +infinity for min and -infinity for max).",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The running values."}},
          .parameters = {choice("op", {"sum", "min", "max"}, "The operation that is accumulated."),
                         axis_parameter(),
                         choice("mode", {"inclusive", "exclusive"},
                                "Whether an element counts in its own result.")},
          .comparison = {.nudges = 8},
          .example = scan_example,
          .derive = derive_scan};
}

}  // namespace lockstep::primitives
