#include "core/stages/declarations.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "core/stages/primitives/reduction.hpp"
#include "core/stages/primitives/streamed_lines.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_reduce(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec spec = inputs.at("input");
  const auto along = working_axis(spec, parameters);
  spec = along ? without_axis(spec, *along)
               : ArraySpec{spec.dtype, {}, spec.attributes.only({attribute::unit.name})};
  return {.outputs = {spec},
          .splits = splits_between_lines(inputs.at("input"), parameters),
          .exact = selects(parameters),
          .integers = selects(parameters) ? Integers::ranked : Integers::rounded,
          .streaming = streamed_reduce(inputs.at("input"), parameters)};
}

StageExample reduce_example(Draw& draw) {
  return lines_example(draw, {"sum", "sum", "mean", "max"}, 20000);
}

}  // namespace

StageDeclaration reduce() {
  return {.name = "reduce",
          .summary = "Takes the sum, mean, least or greatest along an axis.",
          .definition =
              "The output lacks the axis. The mean is the sum over the axis's length. min and\n"
              "max put -0 below +0, are NaN if any element is, and must give the same bits.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "One value for each line along the axis."}},
          .parameters = {choice("op", {"sum", "mean", "min", "max"}, "The reduction."),
                         axis_parameter()},
          .comparison = {.nudges = 8, .plain_sums = true},
          .example = reduce_example,
          .derive = derive_reduce};
}

}  // namespace lockstep::primitives
