#include <algorithm>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/primitives/reduction.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_arithmetic(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec spec = inputs.at("input");
  if (const auto other = inputs.find("other"); other != inputs.end()) {
    if (parameters.has("value")) throw InputError("it takes either other or value, not both");
    const Shape ours = spec.shape();
    const Shape theirs = other->second.shape();
    if (theirs.size() > ours.size() || !std::equal(theirs.rbegin(), theirs.rend(), ours.rbegin())) {
      throw InputError(fmt::format("other, {}, must have the shape of the last axes of {}",
                                   describe(other->second), describe(spec)));
    }
    if (is_complex(other->second.dtype)) spec.dtype = other->second.dtype;
  }
  if (is_complex(spec.dtype) && selects(parameters)) {
    throw InputError("complex numbers have no " + parameters.choice("op"));
  }
  const int shared = inputs.contains("other") ? inputs.at("other").rank() : 0;
  Derivation derived{.outputs = {spec}, .splits = leading_splits(spec, spec.rank() - shared)};
  if (selects(parameters)) {
    const bool alike = inputs.contains("other") && inputs.at("other").dtype == spec.dtype;
    derived.integers = alike ? Integers::ranked : Integers::compared;
  }
  return derived;
}

StageExample arithmetic_example(Draw& draw) {
  const std::string op = draw.one_of({"add", "subtract", "multiply", "divide", "min", "max"});
  const bool complex = op != "min" && op != "max" && op != "divide" && draw.integer(0, 2) == 0;
  const ArraySpec spec =
      image_spec({draw.size(100), draw.size(300)}, complex ? DType::complex64 : DType::float32);
  return {{{"input", draw.array(spec)}, {"other", draw.array(spec)}}, {{"op", op}}};
}

}  // namespace

StageDeclaration arithmetic() {
  return {
      .name = "arithmetic",
      .summary = "Combines each element with another array's, or with a number.",
      .definition =
          "out = input op other, where other repeats along the input's leading axes, or\n"
          "else out = input op value. min and max are as in `reduce`.",
      .inputs = {{"input", "Real or complex numbers."}, {"other", "The second operands.", true}},
      .outputs = {{"output", "The results."}},
      .parameters = {choice("op", {"add", "subtract", "multiply", "divide", "min", "max"},
                            "The operation."),
                     real("value", "1", {}, "The second operand, if there is no other.")},
      .elements = Elements::complex,
      .example = arithmetic_example,
      .derive = derive_arithmetic};
}

}  // namespace lockstep::primitives
