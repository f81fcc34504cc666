#include "core/stages/declarations.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/pointwise.hpp"
#include "core/stages/images/streamed_rescale.hpp"

namespace lockstep::images {
namespace {

Derivation derive_rescale(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation derived = without_unit(inputs, parameters);
  const ArraySpec& spec = derived.outputs[0];
  derived.streaming = streamed_rescale();
  if (parameters.has("low") && parameters.has("high")) {
    if (parameters.real("high") <= parameters.real("low"))
      throw InputError("high must be above low");
    derived.splits = leading_splits(spec, spec.rank());
    return derived;
  }
  const ArraySpec frames = derive_measure(spec, parameters, spec.dtype).outputs[0];
  derived.splits = leading_splits(spec, frames.rank());
  if (frames.rank() == 0) derived.survey = rescale_survey();
  return derived;
}

StageExample rescale_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"to_low", draw.real(-3, 0)}}};
}

}  // namespace

StageDeclaration rescale() {
  return {
      .name = "rescale",
      .summary = "Maps a range of values onto another.",
      .definition =
          "out = to_low + t (to_high - to_low), in float64, where\n"
          "t = (input - low) * (1 / (high - low)) is clamped to [0, 1]. If high is not\n"
          "above low, t is 0. NaN stays NaN.",
      .inputs = {{"input", "Real numbers."}},
      .outputs = {{"output", "The mapped values."}},
      .parameters = {real("low", "the least finite value", {},
                          "The input value that becomes `to_low`."),
                     real("high", "the greatest finite value", {},
                          "The input value that becomes `to_high`."),
                     real("to_low", 0.0, {-1e30, 1e30}, "The output value for `low`."),
                     real("to_high", 1.0, {-1e30, 1e30}, "The output value for `high`."), scope()},
      .comparison = {.rule = Comparison::Rule::exact},
      .example = rescale_example,
      .derive = derive_rescale};
}

}  // namespace lockstep::images
