#include <algorithm>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_convolve(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& weights = inputs.at("weights");
  if (weights.rank() < 1 || weights.rank() > std::min(2, spec.rank())) {
    throw InputError(fmt::format("its weights, {}, must have one or two axes, and no more than {}",
                                 describe(weights), describe(spec)));
  }
  std::vector<Split> splits = leading_splits(spec, spec.rank() - weights.rank());
  for (Split& split : splits) split.first_input_only = true;
  return {.outputs = {spec}, .mixed_axes = last_axes(spec, weights.rank()), .splits = splits};
}

StageExample convolve_example(Draw& draw) {
  return {{{"input", draw.images()},
           {"weights", draw.plain(image_spec({draw.size(9), draw.size(9)}), -0.5, 1)}},
          {{"border", any_border(draw)}}};
}

}  // namespace

StageDeclaration convolve() {
  return {
      .name = "convolve",
      .summary = "Convolves each line or image with given weights.",
      .definition =
          "out[i] = the sum over k of weights[k] input[i + c - k] (convolution) or\n"
          "weights[k] input[i + k - c] (correlation) along each axis of the weights,\n"
          "where c = floor(their length / 2), as in scipy.ndimage.",
      .inputs = {{"input", "Lines or images."},
                 {"weights", "A vector for the last axis, or a matrix for the last two."}},
      .outputs = {{"output", "The filtered array."}},
      .parameters = {choice("mode", {"convolution", "correlation"},
                            "Whether the weights are flipped (convolution) or not (correlation)."),
                     filters::border()},
      .comparison = {.plain_sums = true},
      .example = convolve_example,
      .derive = derive_convolve};
}

}  // namespace lockstep::primitives
