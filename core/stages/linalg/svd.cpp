#include "core/stages/linalg/svd.hpp"

#include <algorithm>

#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/low_rank.hpp"

namespace lockstep::linalg {
namespace {

Derivation derive_factors(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation result = derive_low_rank(inputs, parameters, 1);
  const ArraySpec& spec = inputs.at("input");
  const Axis components{"component",
                        parameters.has("rank")
                            ? parameters.integer("rank")
                            : std::min<Index>(10, matrix_of(spec, parameters).shorter())};
  const auto split = spec.axes.begin() + row_axes(spec, parameters);
  ArraySpec left{spec.dtype, {spec.axes.begin(), split}, {}};
  ArraySpec right{spec.dtype, {split, spec.axes.end()}, {}};
  left.axes.push_back(components);
  right.axes.insert(right.axes.begin(), components);
  result.outputs.insert(result.outputs.end(), {singular_values(components.size), left, right});
  return result;
}

}  // namespace

StageDeclaration factorising(StageDeclaration stage) {
  stage.outputs = {{"output", "The approximation of low rank, left diag(values) right."},
                   {"values", "The singular values, greatest first."},
                   port("left", Port::Role::unjudged,
                        "The left singular vectors U. Their signs are arbitrary, so they are "
                        "judged through the output."),
                   port("right", Port::Role::unjudged,
                        "The conjugate transpose of the right singular vectors V, which is also "
                        "judged through the output.")};
  stage.parameters.insert(stage.parameters.begin(), integer("rank", "10, or all if there are fewer",
                                                            {1}, "How many components it keeps."));
  stage.derive = derive_factors;
  return on_a_matrix(stage);
}

StageExample svd_example(Draw& draw) {
  const ArraySpec spec = any_matrix(draw, 60);
  return {{{"input", draw.array(spec)}},
          {{"rank", draw.integer(1, std::ranges::min(spec.shape()))}}};
}

StageDeclaration svd() {
  return factorising(
      {.name = "svd",
       .summary = "Keeps the leading components of the singular value decomposition.",
       .definition = "With input = U S V', it keeps the `rank` greatest singular values of S and\n"
                     "their vectors in U and V.",
       .example = svd_example});
}

}  // namespace lockstep::linalg
